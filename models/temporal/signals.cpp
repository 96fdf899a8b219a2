#include "models/temporal/signals.hpp"

namespace bootfarm {
namespace {

bool is_input(Op op) {
  return op < Op::payload;
}

bool is_same(double left, double right) {
  return left == right || (std::isnan(left) && std::isnan(right));
}

const Record::Match* match_of(const Record& record, double pattern) {
  const auto found =
      std::ranges::find(record.matches, static_cast<size_t>(pattern), &Record::Match::pattern);
  return found == record.matches.end() ? nullptr : &*found;
}

} // namespace

Circuit::Circuit(const Terms& terms, const std::vector<TermId>& roots) {
  std::vector<TermId> order = terms.below(roots);
  const auto computed = std::stable_partition(order.begin(), order.end(),
                                              [&](TermId id) { return is_input(terms[id].op); });
  inputs_ = computed - order.begin();
  for (const TermId id : order) {
    cells_[id] = static_cast<uint32_t>(gates_.size());
    const Term& term = terms[id];
    gates_.push_back({term.op, cells_.at(term.left), cells_.at(term.right), term.number});
    on_every_line = on_every_line || term.op == Op::proposition;
    reads_guest = reads_guest || term.op == Op::happening || term.op == Op::query;
    is_timed = is_timed || term.op == Op::now || term.op == Op::age || term.is_bounded();
  }
}

uint32_t Circuit::cell_of(TermId id) const {
  return cells_.at(id);
}

std::vector<size_t> Circuit::objects() const {
  std::vector<size_t> result;
  for (const Term& gate : gates_)
    if (gate.op == Op::object)
      result.push_back(static_cast<size_t>(gate.number));
  return result;
}

Signals::Signals(const Circuit& circuit, double bound, Duration born)
    : circuit_(&circuit),
      cells_(circuit.gates_.size()),
      bound_(bound),
      born_(static_cast<double>(born.count())) {
  static const std::vector<MonitoredObject> none;
  static const World empty(none);
  for (size_t i = 0; i < circuit.inputs_; ++i) {
    const Term& gate = circuit.gates_[i];
    if (gate.op == Op::constant)
      cells_[i].value = gate.number;
    else if (gate.op == Op::bound)
      cells_[i].value = bound;
    else if (gate.op == Op::any)
      cells_[i].value = any_object;
    else if (gate.op == Op::query)
      cells_[i].value = empty.answer(static_cast<Query>(gate.number), undefined);
  }
}

bool Signals::occurs(const Term& gate, const Moment& moment) const {
  const Record& record = moment.record;
  if (gate.op == Op::console)
    return match_of(record, gate.number) != nullptr;
  if (gate.op == Op::stage)
    return record.kind == Record::Kind::stage && record.id == gate.number;
  if (gate.op == Op::violation)
    return std::ranges::any_of(moment.violated, [&](const auto& one) {
      return static_cast<double>(one.first) == gate.number &&
             (std::isnan(one.second) || std::isnan(bound_) || one.second == bound_);
    });
  const World::Change& change = moment.world.change();
  const auto happening = static_cast<Happening>(gate.number);
  if (!change.has(happening))
    return false;
  if (const Term& operand = circuit_->gates_[gate.left]; operand.op == Op::any)
    return change.sort == static_cast<Sort>(operand.number);
  return value(gate.left) ==
         (happening == Happening::preempted ? change.preempted : change.subject);
}

double Signals::compute(const Term& gate, Cell& cell, const Moment& moment, double now) const {
  const double left = value(gate.left);
  const double right = value(gate.right);
  // A capture that was to be a number may be a text.
  if (gate.op >= Op::sum && gate.op <= Op::at_most && (is_text_value(left) || is_text_value(right)))
    return gate.op < Op::less ? undefined : 0;
  switch (gate.op) {
    case Op::payload:
      return moment.world.change().payload;
    case Op::capture: {
      const Record::Match* match = match_of(moment.record, circuit_->gates_[gate.left].number);
      return match != nullptr ? match->captures.at(static_cast<size_t>(gate.number)) : undefined;
    }
    case Op::now:
      return now;
    case Op::age:
      return now - born_;
    case Op::sum:
      return left + right;
    case Op::difference:
      return left - right;
    case Op::product:
      return left * right;
    case Op::quotient:
      return right != 0 ? left / right : undefined;
    case Op::less:
      return left < right;
    case Op::at_most:
      return left <= right;
    case Op::equal:
    case Op::equivalence:
      return left == right;
    case Op::defined:
      return !std::isnan(left);
    case Op::latch:
      return cell.memory = left != 0 ? right : cell.memory;
    case Op::count:
      return cell.value + left;
    case Op::negation:
      return left == 0;
    case Op::conjunction:
      return left != 0 && right != 0;
    case Op::disjunction:
      return left != 0 || right != 0;
    case Op::implication:
      return left == 0 || right != 0;
    case Op::previous:
      return std::exchange(cell.memory, left) == 1;
    default:
      // `since` remembers when its right operand last held, while the left one has held after it.
      cell.memory = right != 0 ? now : left != 0 ? cell.memory : undefined;
      return gate.number > 0 ? now - cell.memory <= gate.number : !std::isnan(cell.memory);
  }
}

bool Signals::step(const Moment& moment, Duration now) {
  const std::vector<Term>& gates = circuit_->gates_;
  bool is_step = circuit_->on_every_line && moment.record.kind == Record::Kind::propositions;
  // The first two are false and true.
  for (size_t i = 2; i < circuit_->inputs_; ++i) {
    const Term& gate = gates[i];
    double& own = cells_[i].value;
    if (gate.op == Op::proposition) {
      own = static_cast<int>(moment.record.propositions[static_cast<int>(gate.number)]);
    } else if (gate.op == Op::object) {
      own = moment.world.named(static_cast<size_t>(gate.number));
    } else if (gate.op == Op::query) {
      const double answer = moment.world.answer(static_cast<Query>(gate.number), value(gate.left));
      // A state's first value is news too.
      const World::Change& change = moment.world.change();
      const bool begins =
          gates[gate.left].op == Op::any || gates[gate.left].op == Op::constant
              ? moment.record.kind == Record::Kind::start
              : change.has(Happening::created) && change.subject == value(gate.left);
      is_step |= !is_same(std::exchange(own, answer), answer) || begins;
    } else if (gate.op != Op::constant && gate.op < Op::query) {
      const bool occurred = occurs(gate, moment);
      own = occurred;
      is_step |= occurred;
    }
  }
  if (is_step)
    for (size_t i = circuit_->inputs_; i < gates.size(); ++i)
      cells_[i].value = compute(gates[i], cells_[i], moment, static_cast<double>(now.count()));
  return is_step;
}

} // namespace bootfarm
