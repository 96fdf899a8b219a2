#pragma once

#include "models/temporal/terms.hpp"
#include "models/temporal/world.hpp"

namespace bootfarm {

/// Terms that do not look ahead, laid out to be computed in one pass.
class Circuit {
public:
  Circuit() = default;
  Circuit(const Terms& terms, const std::vector<TermId>& roots);

  uint32_t cell_of(TermId id) const;
  bool has_inputs() const { return inputs_ > 2; }
  /// The monitored objects that it names.
  std::vector<size_t> objects() const;

  /// It names a proposition, so every line of propositions is a step.
  bool on_every_line = false;
  bool reads_guest = false;
  bool is_timed = false;

private:
  friend class Signals;

  /// The inputs come first. Operands are places in this list.
  std::vector<Term> gates_;
  size_t inputs_ = 0;
  std::map<TermId, uint32_t> cells_;
};

/// One record, and all that is known by then.
struct Moment {
  const Record& record;
  const World& world;
  /// The properties that this record has violated, each with its bound object.
  const std::vector<std::pair<size_t, double>>& violated;
};

/// The values of a circuit along one trace.
class Signals {
public:
  /// `bound` is the object of a `for each`.
  Signals(const Circuit& circuit, double bound, Duration born);

  /// A record is a step if it raises an event that the circuit names, or changes a state that it
  /// reads. So no verdict depends on what else is traced.
  bool step(const Moment& moment, Duration now);

  double value(uint32_t cell) const { return cells_[cell].value; }
  bool holds(uint32_t cell) const { return cells_[cell].value != 0; }
  double bound() const { return bound_; }

private:
  struct Cell {
    double value = 0;
    double memory = undefined;
  };

  bool occurs(const Term& gate, const Moment& moment) const;
  double compute(const Term& gate, Cell& cell, const Moment& moment, double now) const;

  const Circuit* circuit_;
  std::vector<Cell> cells_;
  double bound_;
  double born_;
};

} // namespace bootfarm
