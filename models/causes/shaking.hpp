#pragma once

#include "models/names.hpp"
#include "models/statistics/random.hpp"
#include "models/text.hpp"
#include "models/time.hpp"

#include <functional>

namespace bootfarm {

/// One legal change of timing.
struct Shift {
  enum class Kind : uint8_t { program_delay, disk_delay, cpu_speed };

  Kind kind{};
  /// The program, and which of its starts is held.
  std::string program;
  uint64_t start = 1;
  Duration delay{};
  double factor = 1;

  /// As --fault takes it.
  std::string fault() const;
  /// As in "fails when ...".
  std::string in_words() const;
  bool operator==(const Shift&) const = default;
};

template <>
inline constexpr auto names<Shift::Kind> = spellings("program-delay", "disk-delay", "cpu-speed");

using Shifts = std::vector<Shift>;

/// A start of a program in a plain boot.
struct ProgramStart {
  std::string program;
  /// Among that program's starts, from 1.
  uint64_t start = 1;
  /// Another program ran at the same time, which neither had started nor was started by it.
  bool overlaps = false;
};

/// Reads the lines of the fault program-list.
std::vector<ProgramStart> program_starts(const Words& lines);

/// Draws the shifts of one run after another. What has been tried least goes first.
class Shaker {
public:
  /// `boot` is the length of a plain boot. `others` are the kinds that the machine takes besides.
  Shaker(const std::vector<ProgramStart>& starts, const std::vector<Shift::Kind>& others,
         Duration boot, uint64_t seed);

  size_t places() const { return places_.size(); }
  Shifts next();

private:
  struct Place {
    Shift shift;
    /// What a try costs it, so that one that costs less gets more.
    double cost = 1;
    double spent = 0;
    uint64_t tries = 0;
  };

  Shift draw(Place& place);
  double log_uniform(double least, double most);

  std::vector<Place> places_;
  Duration boot_;
  Random random_;
};

/// Says for each of some runs whether it fails as the one that is being shrunk.
using FailsAlike = std::function<std::vector<bool>(const std::vector<Shifts>&)>;

/// The shortest delay that failed once lies on the edge. One this much longer fails every time.
constexpr double past_the_edge = 1.25;

/// The fewest shifts with which it still fails, each as short as it may be to within a fifth.
Shifts shrink_shifts(Shifts failed, const FailsAlike& fails);

} // namespace bootfarm
