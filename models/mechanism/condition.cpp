#include "models/mechanism/condition.hpp"

#include <algorithm>

namespace bootfarm::mechanism {
namespace {

/// Branches [first, last] that have one way in and two ways out.
struct Term {
  size_t first = 0;
  size_t last = 0;
  std::array<size_t, 2> exits{};
  /// Of a term that joins two others: their places, and the way out that they share.
  size_t left = 0;
  size_t right = 0;
  size_t shared = 0;
};

void label(const std::vector<Branch>& chain, const std::vector<Term>& terms, const Term& term,
           size_t if_true, size_t if_false, std::optional<Joint> parent, Condition& condition) {
  if (term.first == term.last) {
    // Without its branch, a clause is as good as true in an &&, or as false in an ||.
    if (chain[term.first].fallen == (parent == Joint::by_and ? if_true : if_false))
      condition.clauses[term.first] = parent;
    return;
  }
  const Joint joint = term.shared == if_false ? Joint::by_and : Joint::by_or;
  const size_t next = chain[terms[term.right].first].start;
  label(chain, terms, terms[term.left], joint == Joint::by_and ? next : if_true,
        joint == Joint::by_and ? if_false : next, joint, condition);
  label(chain, terms, terms[term.right], if_true, if_false, joint, condition);
}

} // namespace

Condition read_condition(const std::vector<Branch>& chain) {
  std::vector<Term> terms;
  std::vector<size_t> open;
  size_t whole = 0;
  for (size_t i = 0; i < chain.size(); ++i) {
    open.push_back(terms.size());
    terms.push_back({i, i, {chain[i].taken, chain[i].fallen}});
    while (open.size() > 1) {
      const Term left = terms[open[open.size() - 2]];
      const Term right = terms[open.back()];
      const size_t start = chain[right.first].start;
      const size_t other = left.exits[left.exits[0] == start ? 1 : 0];
      const bool is_entered_elsewhere =
          std::any_of(chain.begin(), chain.begin() + static_cast<ptrdiff_t>(left.first),
                      [&](const Branch& earlier) { return earlier.taken == start; });
      if (is_entered_elsewhere || std::ranges::count(left.exits, start) != 1 ||
          std::ranges::count(right.exits, other) != 1)
        break;
      terms.push_back(
          {left.first, right.last, right.exits, open[open.size() - 2], open.back(), other});
      open.pop_back();
      open.back() = terms.size() - 1;
    }
    whole = open.size() == 1 ? open.front() : whole;
  }
  const Branch& last = chain[terms[whole].last];
  const bool is_loop = last.taken < last.fallen;
  Condition condition{std::vector<std::optional<Joint>>(terms[whole].last + 1)};
  label(chain, terms, terms[whole], is_loop ? last.taken : last.fallen,
        is_loop ? last.fallen : last.taken, std::nullopt, condition);
  return condition;
}

} // namespace bootfarm::mechanism
