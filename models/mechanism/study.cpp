#include "models/mechanism/study.hpp"

#include <fmt/format.h>
#include "models/statistics/random.hpp"
#include "models/text.hpp"

namespace bootfarm::mechanism {

void Golden::cover(uint64_t from, uint64_t to) {
  auto first = covered.upper_bound(from);
  if (first != covered.begin() && std::prev(first)->second >= from)
    from = (--first)->first;
  const auto last = covered.upper_bound(to);
  if (first != last)
    to = std::max(to, std::prev(last)->second);
  covered.erase(first, last);
  covered[from] = to;
}

bool Golden::reaches(const Site& site) const {
  return std::ranges::any_of(site.patches, [&](const Patch& patch) {
    const auto after = covered.lower_bound(patch.address + patch.bytes.size());
    return after != covered.begin() && std::prev(after)->second > patch.address;
  });
}

std::string short_diff(std::string_view golden, std::string_view mutant) {
  constexpr size_t shown = 60;
  if (golden == mutant)
    return {};
  const auto same = golden.substr(0, std::ranges::mismatch(golden, mutant).in1 - golden.begin());
  const size_t start =
      std::max(same.rfind('\n') + 1, same.size() - std::min(same.size(), shown / 2));
  const auto part = [&](std::string_view text) {
    text = text.substr(start);
    return text.empty() ? "(the end)" : printable(text.substr(0, std::min(text.find('\n'), shown)));
  };
  return fmt::format("line {}:\n- {}\n+ {}", std::ranges::count(same, '\n') + 1, part(golden),
                     part(mutant));
}

Injection draw_mutants(const Study& study, const std::vector<std::vector<Site>>& sites,
                       const std::vector<Golden>& goldens) {
  Injection injection{std::vector<OperatorCounts>(sites.size()),
                      std::vector<OperatorCounts>(study.pairs.size())};
  std::vector<std::vector<const Site*>> orders(sites.size());
  for (size_t program = 0; program < sites.size(); ++program) {
    Random random(run_seed(study.seed, program));
    auto& order = orders[program];
    for (const Site& site : sites[program]) {
      ++injection.sites[program].at(static_cast<size_t>(site.kind));
      order.push_back(&site);
      std::swap(order.back(), order[random.below(order.size())]);
    }
  }
  for (size_t pair = 0; pair < study.pairs.size(); ++pair) {
    OperatorCounts unreached{};
    for (const Site* site : orders[study.pairs[pair].program]) {
      const auto kind = static_cast<size_t>(site->kind);
      uint64_t& reached = injection.reached[pair].at(kind);
      const bool is_reached = goldens[pair].reaches(*site);
      // The share that is reached is known exactly, so a few examples of the others will do.
      if (reached < study.mutants && (is_reached || ++unreached.at(kind) <= study.mutants))
        injection.mutants.push_back({pair, *site, is_reached ? ++injection.runs : 0});
      reached += is_reached ? 1 : 0;
    }
  }
  return injection;
}

} // namespace bootfarm::mechanism
