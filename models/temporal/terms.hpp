#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "models/time.hpp"

namespace bootfarm {

/// The few operators that every other is written in.
enum class Op : uint8_t {
  // Read from a record or from the guest's state. `number` says which.
  constant,
  proposition,
  console,
  stage,
  happening,
  violation,
  query,
  object,
  /// The object that a `for each` stands at.
  bound,
  any,
  // From here on, computed only at a step.
  payload,
  capture,
  now,
  /// The time since the trace began, or since the bound object was created.
  age,
  sum,
  difference,
  product,
  quotient,
  less,
  at_most,
  equal,
  defined,
  /// The right operand, as it was when the left one last occurred.
  latch,
  count,
  negation,
  conjunction,
  disjunction,
  implication,
  equivalence,
  previous,
  // These look ahead, except for `since`. A `number` is a bound in nanoseconds.
  since,
  next,
  eventually,
  always,
  until,
  weak_until,
};

using TermId = uint32_t;

struct Term {
  Op op = Op::constant;
  /// 0, which is `false`, for none.
  TermId left = 0;
  TermId right = 0;
  double number = 0;

  bool is_bounded() const { return op >= Op::since && number > 0; }
};

/// Formulas, with each subformula stored once. An operand's id is below its operator's.
class Terms {
public:
  static constexpr TermId falsity = 0;
  static constexpr TermId truth = 1;

  Terms();

  /// Throws InputError past the limits of size and depth.
  TermId make(Op op, TermId left = 0, TermId right = 0, double number = 0);
  TermId leaf(Op op, double number = 0) { return make(op, 0, 0, number); }
  TermId negate(TermId term);
  TermId both(TermId left, TermId right);
  TermId once(TermId term, double bound = 0) { return make(Op::since, truth, term, bound); }

  const Term& operator[](TermId id) const { return entries_[id].term; }
  size_t size() const { return entries_.size(); }
  bool looks_ahead(TermId id) const { return entries_[id].looks_ahead; }

  /// `roots` and all that they are made of, in order.
  std::vector<TermId> below(const std::vector<TermId>& roots) const;

  /// How the user wrote it, for drawings.
  const std::string& label(TermId id) const { return entries_[id].label; }
  void set_label(TermId id, std::string_view label);

private:
  struct Entry {
    Term term;
    size_t depth = 0;
    bool looks_ahead = false;
    std::string label;
  };

  std::vector<Entry> entries_;
  std::map<std::tuple<Op, TermId, TermId, double>, TermId> ids_;
};

/// Every value is a double. A text is a hash that no counter or time reaches, so it can only be
/// compared, and takes no memory.
double value_of_text(std::string_view text);

constexpr bool is_text_value(double value) {
  return value >= 0x1p200;
}

} // namespace bootfarm
