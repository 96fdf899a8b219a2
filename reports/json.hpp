#pragma once

#include <optional>

#include <nlohmann/json.hpp>

namespace bootfarm {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// In ASCII, so that no control character of a guest's reaches a terminal.
inline std::string json_line(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

inline Json stage_name(const std::vector<std::string>& stages, std::optional<size_t> stage) {
  return stage ? Json(stages.at(*stage)) : Json();
}

} // namespace bootfarm
