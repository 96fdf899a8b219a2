// Usage: monitor-steps FORMULA
// Prints the steps a second of a checker in memory, and of a bare transition table for scale.

#include <fmt/core.h>

#include "models/statistics/random.hpp"
#include "models/temporal/checker.hpp"
#include "parsers/temporal/specification_reader.hpp"

namespace {

using namespace bootfarm;

constexpr size_t rounds = 7000;

template <class Step>
double rate(const std::vector<Record>& trace, Step step) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t round = 0; round < rounds; ++round)
    std::ranges::for_each(trace, step);
  return static_cast<double>(rounds * trace.size()) /
         to_seconds(std::chrono::steady_clock::now() - start);
}

} // namespace

int main(int argc, char** argv) try {
  const Specification specification = read_formula(argc > 1 ? argv[1] : "");
  const Property& property = specification.properties.front();
  const auto move = [&](uint32_t state, const Record& record) {
    return property.endless.step(state, [&](uint32_t atom) {
      return record.propositions[static_cast<size_t>(
          specification.terms[property.endless.atoms[atom]].number)];
    });
  };
  // A random walk that stays undecided, and ends where it began.
  std::vector<Record> trace;
  Random random(1);
  for (uint32_t state = 0; trace.size() < 4096 || state != 0;) {
    const Record record{.kind = Record::Kind::propositions, .propositions = random.next()};
    if (property.endless.states[move(state, record)].verdict == Truth::open)
      state = move(state, trace.emplace_back(record));
  }
  Checker checker(specification);
  uint32_t state = 0;
  const double whole = rate(trace, [&](const Record& record) { checker.add(record); });
  const double bare = rate(trace, [&](const Record& record) { state = move(state, record); });
  fmt::print("{} {}\n", whole, bare);
  return checker.monitor(0).verdict() == property.endless.states[state].verdict ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
