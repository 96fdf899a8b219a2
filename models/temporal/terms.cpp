#include "models/temporal/terms.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {

Terms::Terms() : entries_{{{Op::constant, 0, 0, 0}}, {{Op::constant, 0, 0, 1}}} {
  ids_[{Op::constant, 0, 0, 0}] = falsity;
  ids_[{Op::constant, 0, 0, 1}] = truth;
}

TermId Terms::make(Op op, TermId left, TermId right, double number) {
  const std::tuple key{op, left, right, number};
  if (const auto known = ids_.find(key); known != ids_.end())
    return known->second;
  const size_t depth = 1 + std::max(entries_[left].depth, entries_[right].depth);
  if (entries_.size() >= limits::terms)
    throw InputError(fmt::format(
        "this is past the limit of {} terms; check fewer properties at a time", limits::terms));
  // One operator as it is written may take three here.
  if (depth > 3 * limits::formula_depth)
    throw InputError(
        fmt::format("this is nested more than {} deep; split it into several properties",
                    limits::formula_depth));
  entries_.push_back({{op, left, right, number},
                      depth,
                      op >= Op::next || looks_ahead(left) || looks_ahead(right)});
  return ids_[key] = static_cast<TermId>(entries_.size() - 1);
}

TermId Terms::negate(TermId term) {
  if (term <= truth)
    return truth - term;
  return entries_[term].term.op == Op::negation ? entries_[term].term.left
                                                : make(Op::negation, term);
}

TermId Terms::both(TermId left, TermId right) {
  if (left == truth || right == truth)
    return left == truth ? right : left;
  return make(Op::conjunction, left, right);
}

std::vector<TermId> Terms::below(const std::vector<TermId>& roots) const {
  std::set<TermId> seen{falsity, truth};
  for (std::vector<TermId> open = roots; !open.empty();) {
    const TermId id = open.back();
    open.pop_back();
    if (seen.insert(id).second)
      open.insert(open.end(), {entries_[id].term.left, entries_[id].term.right});
  }
  return {seen.begin(), seen.end()};
}

void Terms::set_label(TermId id, std::string_view label) {
  entries_[id].label = clip(label, 80);
}

double value_of_text(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return std::ldexp(static_cast<double>((hash ^ hash >> 52U) << 12U >> 12U | 1ULL << 52U), 200);
}

} // namespace bootfarm
