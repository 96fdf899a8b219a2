#include "host/campaign/manifest_file.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "models/errors.hpp"

namespace nlohmann {

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& to, const std::optional<Value>& from) {
    to = from ? json(*from) : json();
  }
  static void from_json(const json& from, std::optional<Value>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<Value>());
  }
};

/// In seconds.
template <>
struct adl_serializer<bootfarm::Duration> {
  static void to_json(json& to, bootfarm::Duration from) { to = bootfarm::to_seconds(from); }
  static void from_json(const json& from, bootfarm::Duration& to) {
    to = bootfarm::from_seconds(from.get<double>());
  }
};

template <>
struct adl_serializer<bootfarm::FailureClass> {
  static void to_json(json& to, bootfarm::FailureClass from) { to = name_of(from); }
  static void from_json(const json& from, bootfarm::FailureClass& to) {
    to = bootfarm::from_name<bootfarm::FailureClass>(from.get<std::string>()).value();
  }
};

} // namespace nlohmann

namespace bootfarm {

// The members' names are the file's keys. A key that a later release adds needs a default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeLimit, percent, within)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownBug, signature, ticket, rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, pass_rate, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, p_min, confidence, time_limits, max_failures, never, known,
                                   tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, runs, duration, until_decided)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostInfo, name, system, cpu, cores, memory_bytes, load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, role, path, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileSource, path, text, overrides, faults, only_given_faults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, place, dose, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, profile, fingerprint, ingredients, stages, gate, plan,
                                   seed, faults, scenario, source, inputs, inputs_kept, disk_budget,
                                   version, started, host, jobs, kernel_version, labels,
                                   after_the_fact)

void write_manifest(const fs::path& file, const Manifest& manifest) {
  nlohmann::json document = manifest;
  document["format"] = Manifest::format;
  replace_file(file, document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

Manifest read_manifest(const fs::path& file) {
  const std::string text = read_file(file, 16 * limits::mib);
  try {
    const auto document = nlohmann::json::parse(text);
    if (const int format = document.at("format"); format > Manifest::format)
      throw InputError(
          fmt::format("{} has format {}, and this bootfarm reads up to {}; use a later release",
                      file.string(), format, Manifest::format));
    return document.get<Manifest>();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{} is damaged ({}); restore it from a copy", file.string(), error.what()));
  }
}

} // namespace bootfarm
