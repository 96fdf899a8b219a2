#pragma once

#include <cstdint>
#include <string>

#include "models/names.hpp"

namespace bootfarm {

struct Advice {
  enum class Level : uint8_t { ok, warning, problem };

  Level level = Level::ok;
  std::string topic;
  /// What was found, and what to do.
  std::string text;
};

template <>
inline constexpr auto names<Advice::Level> = spellings("ok", "warning", "problem");

} // namespace bootfarm
