#pragma once

#include "models/campaign/manifest.hpp"

#include <algorithm>

namespace bootfarm {

/// A number that each run of a campaign may give.
struct Figure {
  enum class Kind : uint8_t { pass_ratio, time, stage, measure };

  Kind kind = Kind::time;
  /// Of a stage or a measure.
  std::string name;

  /// Among a campaign's stages or measures, if it has this one.
  std::optional<size_t> place_in(const Manifest& manifest) const {
    const auto place = [&](const auto& list, auto name_of_entry) {
      const auto found = std::ranges::find(list, name, name_of_entry);
      return found == list.end() ? std::nullopt : std::optional<size_t>(found - list.begin());
    };
    if (kind == Kind::stage)
      return place(manifest.stages, std::identity{});
    return kind == Kind::measure ? place(manifest.measures, &MeasureTerms::name) : 0;
  }
  bool is_time() const { return kind == Kind::time || kind == Kind::stage; }
  auto operator<=>(const Figure&) const = default;
};

template <>
inline constexpr auto names<Figure::Kind> = spellings("pass_ratio", "time_s", "stage", "measure");

} // namespace bootfarm
