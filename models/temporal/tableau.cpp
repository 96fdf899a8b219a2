#include "models/temporal/tableau.hpp"

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"

extern "C" int* bddrefstack;

namespace bootfarm {
namespace {

constexpr int most_nodes = 1'000'000;
// Nodes made, in all. It is a count and no time, so that every host refuses the same formulas.
constexpr long node_budget = 5'000'000;

long nodes_collected = 0;

std::mutex& buddy_mutex() {
  static std::mutex mutex;
  return mutex;
}

size_t variables_for(const Terms& terms, TermId formula) {
  const auto all = terms.below({formula});
  const size_t temporal =
      std::ranges::count_if(all, [&](TermId id) { return terms[id].op >= Op::previous; });
  if (temporal > limits::temporal_operators)
    refuse_large_monitor(
        fmt::format("more than {} temporal operators", limits::temporal_operators));
  return all.size() + temporal + 3;
}

} // namespace

void refuse_large_monitor(std::string_view why) {
  throw InputError(fmt::format(
      "the formula is too large: its monitor would need {}; split it into several properties",
      why));
}

BddSession::BddSession(size_t variables) : lock_(buddy_mutex()) {
  if (bdd_init(20'000 + 4 * static_cast<int>(variables), 5000) < 0)
    throw std::bad_alloc();
  nodes_collected = 0;
  bdd_error_hook([](int) { refuse_large_monitor("more memory than the limit"); });
  bdd_gbc_hook([](int is_before, bddGbcStat* table) {
    if (is_before == 0 && (nodes_collected += table->freenodes) > node_budget)
      refuse_large_monitor("more work than the limit");
  });
  bdd_setmaxnodenum(most_nodes);
  bdd_setmaxincrease(most_nodes);
  bdd_setminfreenodes(60);
  bdd_setcacheratio(4);
  // BuDDy sizes a stack by this count, and too small for one operation inside another.
  bdd_setvarnum(2 * static_cast<int>(variables));
  // Its collector reads slots of that stack before they are first written.
  std::fill_n(bddrefstack, 4 * variables + 4, 0);
}

BddSession::~BddSession() {
  bdd_done();
}

Tableau::Tableau(const Terms& terms, TermId formula, Synthesis how)
    : terms_(&terms), how_(how), session_(variables_for(terms, formula)) {
  const bdd whole = holds(formula);
  const Variable root = add_variable();
  edges_ &= bdd_biimp(root.now, whole);
  final_ &= holds_on_empty_trace(formula) ? root.now : !root.now;
  const bdd live = live_states();
  initial_ &= live & (how.finite ? root.now : bdd_biimp(root.now, is_positive_));
  edges_ &= bdd_replace(live, to_then_);
}

Tableau::Variable Tableau::add_variable() {
  const int now = std::exchange(variables_, variables_ + 2);
  bdd_setpair(to_then_, now, now + 1);
  bdd_setpair(to_now_, now + 1, now);
  now_variables_ &= bdd_ithvar(now);
  then_variables_ &= bdd_ithvar(now + 1);
  return {bdd_ithvar(now), bdd_ithvar(now + 1)};
}

bool Tableau::is_atom(TermId id) const {
  const Term& term = (*terms_)[id];
  const bool looks_back = term.op == Op::previous || term.op == Op::since;
  return term.op < Op::negation || term.is_bounded() ||
         (looks_back && how_.past_as_atoms && !terms_->looks_ahead(id));
}

bdd Tableau::holds(TermId id) {
  if (const auto known = translated_.find(id); known != translated_.end())
    return known->second;
  const bdd result = translate(id);
  return translated_[id] = result;
}

/// Variables are numbered as they are met, which keeps related ones close and the relation small.
bdd Tableau::translate(TermId id) {
  const Term& term = (*terms_)[id];
  if (term.op == Op::constant)
    return term.number != 0 ? bddtrue : bddfalse;
  if (is_atom(id)) {
    atom_places_[variables_] = static_cast<uint32_t>(atoms_.size());
    atoms_.push_back(id);
    atom_variables_ &= bdd_ithvar(variables_);
    return bdd_ithvar(variables_++);
  }
  const bdd left = holds(term.left);
  const bdd right = holds(term.right);
  switch (term.op) {
    case Op::negation:
      return !left;
    case Op::conjunction:
      return left & right;
    case Op::disjunction:
      return left | right;
    case Op::implication:
      return left >> right;
    case Op::equivalence:
      return bdd_biimp(left, right);
    default:
      return translate_temporal(term, left, right);
  }
}

bdd Tableau::translate_temporal(const Term& term, const bdd& left, const bdd& right) {
  const auto [now, then] = add_variable();
  if (term.op == Op::previous || term.op == Op::since) {
    // The variable is what the step before left behind.
    const bdd result = term.op == Op::previous ? now : right | (left & now);
    edges_ &= bdd_biimp(then, term.op == Op::previous ? left : result);
    initial_ &= !now;
    return result;
  }
  const bool is_weak = term.op == Op::always || term.op == Op::weak_until;
  final_ &= is_weak ? now : !now;
  if (term.op == Op::next) {
    edges_ &= bdd_biimp(now, left);
    return then;
  }
  const bdd meanwhile = term.op == Op::eventually ? bddtrue : left;
  const bdd goal = term.op == Op::eventually ? left : right;
  const bdd result = goal | (meanwhile & then);
  edges_ &= bdd_biimp(now, result);
  accepting_.push_back(is_weak ? result | !(meanwhile | goal) : result >> goal);
  return result;
}

bool Tableau::holds_on_empty_trace(TermId id) const {
  std::map<TermId, bool> value;
  for (const TermId part : terms_->below({id})) {
    const Term& term = (*terms_)[part];
    const bool left = value[term.left];
    const bool right = value[term.right];
    value[part] = part == Terms::truth || term.op == Op::always || term.op == Op::weak_until ||
                  (term.op == Op::negation && !left) ||
                  (term.op == Op::conjunction && left && right) ||
                  (term.op == Op::disjunction && (left || right)) ||
                  (term.op == Op::implication && (!left || right)) ||
                  (term.op == Op::equivalence && left == right);
  }
  return value[id];
}

bdd Tableau::before(const bdd& edges, const bdd& states) const {
  return bdd_relprod(edges, bdd_replace(states, to_then_), then_variables_);
}

bdd Tableau::reaching(const bdd& edges, bdd states, const bdd& within) const {
  for (bdd last = bddfalse; states != last;) {
    last = states;
    states |= within & before(edges, states);
  }
  return states;
}

/// The states whose language is not empty, by Emerson and Lei's fixed point.
bdd Tableau::live_states() const {
  const bdd moves = bdd_exist(edges_, atom_variables_);
  if (how_.finite)
    return reaching(moves, final_, bddtrue);
  std::vector<bdd> required{moves};
  for (const bdd& condition : accepting_)
    required.push_back(bdd_relprod(edges_, condition, atom_variables_));
  bdd live = bddtrue;
  for (bdd last = bddfalse; live != last;) {
    last = live;
    for (const bdd& edges : required)
      live = reaching(moves, live & before(edges, live), live);
  }
  return live;
}

std::vector<std::pair<bdd, bdd>> Tableau::successors(const bdd& state, size_t most) const {
  if (!how_.finite && verdict(state) != Truth::open)
    return {{state, bddtrue}};
  const bdd image = bdd_replace(bdd_relprod(state, edges_, now_variables_), to_now_);
  const bdd state_variables = now_variables_ & is_positive_;
  std::vector<std::pair<bdd, bdd>> result;
  bdd rest = bddtrue;
  // Once one automaton has died, it is all the same where the other is.
  for (const bdd& side : {is_positive_, !is_positive_}) {
    const bdd dies = rest & !bdd_relprod(image, side, state_variables);
    if (dies != bddfalse)
      result.emplace_back(how_.finite ? bddfalse : !side, dies);
    rest &= !dies;
  }
  while (rest != bddfalse && result.size() <= most) {
    const bdd next = bdd_restrict(image, bdd_satoneset(rest, atom_variables_, bddfalse));
    // In one step, this could run for hours and make no node for the budget to count.
    result.emplace_back(next, bdd_forall(bdd_biimp(image, next), state_variables));
    rest &= !result.back().second;
  }
  return result;
}

Truth Tableau::verdict(const bdd& state) const {
  if (how_.finite)
    return (state & final_) != bddfalse ? Truth::yes : Truth::no;
  if ((state & is_positive_) == bddfalse)
    return Truth::no;
  return (state & !is_positive_) == bddfalse ? Truth::yes : Truth::open;
}

} // namespace bootfarm
