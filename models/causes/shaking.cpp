#include "models/causes/shaking.hpp"

#include "models/faults/fault.hpp"
#include "models/limits.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

namespace bootfarm {
namespace {

/// To two digits, as people would type it.
Duration round_up(double seconds) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(seconds, 0.01))) - 1);
  return std::chrono::round<std::chrono::milliseconds>(
      from_seconds(std::ceil(seconds / unit - 1e-9) * unit));
}

/// Keeps only one of the shifts, or else leaves one out, for as long as it fails alike.
Shifts fewest_shifts(Shifts failed, const FailsAlike& fails) {
  const auto adopt_first = [&](const std::vector<Shifts>& some) {
    const auto results = fails(some);
    const auto found = std::find(results.begin(), results.end(), true);
    if (found != results.end())
      failed = some[found - results.begin()];
    return found != results.end();
  };
  // A failure that needs no shift at all comes first.
  std::vector<Shifts> alone{{}};
  for (size_t i = 0; i < failed.size() && failed.size() > 1; ++i)
    alone.push_back({failed[i]});
  for (bool has_shrunk = !adopt_first(alone); has_shrunk && failed.size() > 2;) {
    std::vector without(failed.size(), failed);
    for (size_t i = 0; i < failed.size(); ++i)
      without[i].erase(without[i].begin() + static_cast<ptrdiff_t>(i));
    has_shrunk = adopt_first(without);
  }
  return failed;
}

/// Two tries at a time cut the range into three, by their logarithms.
Duration shortest_delay(Shifts shifts, size_t which, const FailsAlike& fails) {
  double passes_s = 0.0005;
  while (to_seconds(shifts[which].delay) > 1.2 * passes_s && shifts[which].delay > 1ms) {
    const double ratio = std::cbrt(to_seconds(shifts[which].delay) / passes_s);
    std::vector tries(2, shifts);
    tries[0][which].delay = round_up(passes_s * ratio);
    tries[1][which].delay = round_up(passes_s * ratio * ratio);
    if (tries[0] == shifts)
      break;
    const auto results = fails(tries);
    if (!results[0])
      passes_s = to_seconds(tries[results[1] ? 0 : 1][which].delay);
    if (results[0] || results[1])
      shifts = tries[results[0] ? 0 : 1];
  }
  return shifts[which].delay;
}

} // namespace

std::string Shift::fault() const {
  const bool has_delay = kind != Kind::cpu_speed;
  return describe({.type = find_fault_type(name_of(kind)),
                   .delay = has_delay ? std::optional(delay) : std::nullopt,
                   .program = program,
                   .start = start,
                   .factor = has_delay ? 0 : factor},
                  {});
}

std::string Shift::in_words() const {
  if (kind == Kind::disk_delay)
    return fmt::format("each request to a disk takes {} longer", format_duration(delay));
  if (kind == Kind::cpu_speed)
    return fmt::format("the CPU is {:g} times {}", std::max(factor, 1 / factor),
                       factor < 1 ? "slower" : "faster");
  return fmt::format("`{}` starts {} late{}", program, format_duration(delay),
                     start > 1 ? fmt::format(" (its start number {})", start) : "");
}

std::vector<ProgramStart> program_starts(const Words& lines) {
  std::vector<ProgramStart> starts;
  std::map<std::string, uint64_t> counts;
  /// Those that have not ended, in the order of their starts.
  std::vector<std::pair<uint64_t, size_t>> running;
  for (const std::string& line : lines) {
    std::istringstream words(line);
    std::string mark;
    std::string fault;
    std::string what;
    uint64_t process = 0;
    if (!(words >> mark >> fault >> what >> process) || mark != "bootfarm-fault:")
      continue;
    auto own = std::ranges::find(running, process, &std::pair<uint64_t, size_t>::first);
    if (own != running.end()) {
      // One that is waited for ends before all that started earlier. These did not.
      for (auto other = own; what == "end" && own + 1 != running.end() && other != running.end();
           ++other)
        starts[other->second].overlaps = true;
      // What has come and gone within the life of such a program ran beside it.
      for (size_t inner = own->second;
           what == "end" && starts[own->second].overlaps && inner < starts.size(); ++inner)
        starts[inner].overlaps = true;
      running.erase(own);
    }
    if (std::string program; what == "start" && std::getline(words >> std::ws, program)) {
      running.emplace_back(process, starts.size());
      starts.push_back({program, ++counts[program]});
    }
  }
  // A daemon runs beside all that follows it. PID 1 comes before everything.
  for (const auto& [process, start] : running)
    starts[start].overlaps = process > 1;
  return starts;
}

Shaker::Shaker(const std::vector<ProgramStart>& starts, const std::vector<Shift::Kind>& others,
               Duration boot, uint64_t seed)
    : boot_(std::max<Duration>(boot, 100ms)), random_(seed) {
  // A script that calls one tool a hundred times must not get a hundred times the boots.
  for (const auto& [program, start, overlaps] : starts)
    places_.push_back({{Shift::Kind::program_delay, program, start},
                       (overlaps ? 1 : 3) * std::sqrt(static_cast<double>(start))});
  for (const Shift::Kind kind : others)
    places_.push_back({{kind}});
  for (Place& place : places_)
    place.spent = place.cost * random_.uniform();
}

double Shaker::log_uniform(double least, double most) {
  return least * std::pow(most / least, random_.uniform());
}

Shift Shaker::draw(Place& place) {
  // A longer delay mostly breaks whatever a shorter does, so many tries are long ones.
  const uint64_t earlier = place.tries++;
  const bool is_long = earlier % 2 == 0;
  place.spent += place.cost * (0.5 + random_.uniform());
  Shift shift = place.shift;
  const double boot_s = to_seconds(boot_);
  // Some races are lost only within a window, so two tries of three go down the halvings in turn.
  constexpr uint64_t halvings = 10;
  const uint64_t rung = (earlier - earlier / 3 + halvings - 1) % halvings;
  const double top = 0.8 * boot_s / std::exp2(static_cast<double>(rung));
  if (shift.kind == Shift::Kind::program_delay)
    shift.delay =
        round_up(earlier % 3 == 0 ? log_uniform(0.8 * boot_s, boot_s) : log_uniform(top / 2, top));
  else if (shift.kind == Shift::Kind::disk_delay)
    shift.delay = round_up(log_uniform(is_long ? 0.02 : 0.001, 0.1));
  else
    shift.factor = std::exp2((is_long ? -1 : 1) *
                             static_cast<double>(place.tries % 4 < 2 ? 3 : 1 + random_.below(3)));
  return shift;
}

Shifts Shaker::next() {
  // Two that race and are both held may hide their race, so a run holds only a part of them.
  const size_t count = 1 + random_.below(std::min((places_.size() + 2) / 3, limits::faults));
  std::ranges::stable_sort(places_, {}, &Place::spent);
  Shifts shifts;
  for (size_t i = 0; i < count; ++i)
    shifts.push_back(draw(places_[i]));
  return shifts;
}

Shifts shrink_shifts(Shifts failed, const FailsAlike& fails) {
  Shifts shifts = fewest_shifts(std::move(failed), fails);
  for (;;) {
    Shifts shortest = shifts;
    for (size_t i = 0; i < shifts.size(); ++i)
      if (shifts[i].kind != Shift::Kind::cpu_speed) {
        shortest[i].delay = shortest_delay(shifts, i, fails);
        // At its shortest it fails only by luck, and any other shift would seem to be needed.
        shifts[i].delay =
            std::min(shifts[i].delay, round_up(past_the_edge * to_seconds(shortest[i].delay)));
      }
    // A shift may only have made up for the length of another, and is needless once that is short.
    if (shifts.size() > 1)
      shifts = fewest_shifts(std::move(shifts), fails);
    if (shifts.size() == shortest.size())
      return shortest;
  }
}

} // namespace bootfarm
