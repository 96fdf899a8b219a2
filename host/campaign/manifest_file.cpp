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

template <class Enum>
struct adl_serializer<Enum, std::enable_if_t<bootfarm::names<Enum>.size() != 0>> {
  static void to_json(json& to, Enum from) { to = name_of(from); }
  static void from_json(const json& from, Enum& to) {
    to = bootfarm::from_name<Enum>(from.get<std::string>()).value();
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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, runs, duration, until_decided, shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostInfo, name, system, cpu, cores, memory_bytes, load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, role, path, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpecificationFile, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileSource, path, text, overrides, faults, only_given_faults,
                                   output, commit, specifications)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, place, dose, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, profile, fingerprint, ingredients, stages, properties,
                                   gate, plan, seed, faults, scenario, clock, checkpoint,
                                   longest_run, source, inputs, inputs_kept, disk_budget, version,
                                   started, host, jobs, kernel_version, labels, after_the_fact)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Revision, name, title, parents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Brief, source, repository, build, revisions, confidence, rarest,
                                   signature, slowdown, slower_than, most_runs, seed, jobs)

namespace {

template <class Content>
void write_versioned(const fs::path& file, const Content& content) {
  nlohmann::json document = content;
  document["format"] = Content::format;
  replace_file(file, document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

template <class Content>
Content read_versioned(const fs::path& file, bool (*is_sound)(const Content&)) {
  const std::string text = read_file(file, 64 * limits::mib);
  try {
    const auto document = nlohmann::json::parse(text);
    if (const int format = document.at("format"); format > Content::format)
      throw InputError(
          fmt::format("{} has format {}, and this bootfarm reads up to {}; use a later release",
                      file.string(), format, Content::format));
    auto content = document.get<Content>();
    if (!is_sound(content))
      throw std::runtime_error("a value is out of range");
    return content;
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{} is damaged ({}); restore it from a copy", file.string(), error.what()));
  }
}

} // namespace

void write_manifest(const fs::path& file, const Manifest& manifest) {
  write_versioned(file, manifest);
}

Manifest read_manifest(const fs::path& file) {
  return read_versioned<Manifest>(file, [](const Manifest& manifest) {
    return manifest.plan.shard.index < manifest.plan.shard.count;
  });
}

void write_brief(const fs::path& file, const Brief& brief) {
  write_versioned(file, brief);
}

Brief read_brief(const fs::path& file) {
  return read_versioned<Brief>(
      file, [](const Brief& brief) { return brief.revisions.size() > 1 && brief.rarest > 0; });
}

} // namespace bootfarm
