#pragma once

// The JSON files of campaigns, hunts and studies, each of which states its format.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "host/files.hpp"
#include "models/campaign/manifest.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/names.hpp"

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
    const double seconds = from;
    if (seconds < 0 || seconds > bootfarm::to_seconds(bootfarm::limits::longest_record))
      throw std::runtime_error("a time is out of range");
    to = bootfarm::from_seconds(seconds);
  }
};

template <class Enum>
struct adl_serializer<Enum, std::enable_if_t<bootfarm::names<Enum>.size() != 0>> {
  static void to_json(json& to, Enum from) { to = bootfarm::name_of(from); }
  static void from_json(const json& from, Enum& to) {
    to = bootfarm::from_name<Enum>(from.get<std::string>()).value();
  }
};

} // namespace nlohmann

namespace bootfarm {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)

template <class Content>
std::string versioned_text(const Content& content) {
  nlohmann::json document = content;
  document["format"] = Content::format;
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <class Content>
void write_versioned(const fs::path& file, const Content& content) {
  replace_file(file, versioned_text(content));
}

template <class Content>
Content read_versioned(const fs::path& file, bool (*is_sound)(const Content&),
                       size_t limit = limits::manifest_bytes,
                       void (*migrate)(nlohmann::json&) = nullptr) {
  const std::string text = read_file(file, limit);
  try {
    auto document = nlohmann::json::parse(text);
    if (const int format = document.at("format"); format > Content::format)
      throw InputError(
          fmt::format("{} has format {}, and this bootfarm reads up to {}; use a later release",
                      file.string(), format, Content::format));
    if (migrate != nullptr)
      migrate(document);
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

} // namespace bootfarm
