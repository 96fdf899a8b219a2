#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace bootfarm {

/// An enum's public spellings, in the order of its values. Campaign files store the values, so
/// new ones go at the end.
template <class Enum>
inline constexpr auto names = nullptr;

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names<Enum>.at(static_cast<size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto found = std::find(names<Enum>.begin(), names<Enum>.end(), name);
  if (found == names<Enum>.end())
    return std::nullopt;
  return static_cast<Enum>(found - names<Enum>.begin());
}

template <class... Text>
constexpr auto spellings(Text... text) {
  return std::array<std::string_view, sizeof...(Text)>{text...};
}

} // namespace bootfarm
