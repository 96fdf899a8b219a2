#include "models/temporal/automaton.hpp"

#include <fmt/core.h>

#include "models/limits.hpp"
#include "models/temporal/tableau.hpp"

namespace bootfarm {
namespace {

// A label of more alternatives helps nobody, and parity has exponentially many.
constexpr size_t longest_label = 16;

/// By the state that they lead to.
using Guards = std::map<size_t, bdd>;

struct Machine {
  std::vector<Truth> verdicts;
  std::vector<Guards> guards;
};

Machine determinise(const Tableau& tableau) {
  Machine machine;
  std::vector<bdd> states{tableau.initial()};
  std::map<int, size_t> places{{states.front().id(), 0}};
  size_t edges = 0;
  for (size_t from = 0; from < states.size(); ++from) {
    Guards guards;
    for (const auto& [next, guard] :
         tableau.successors(states[from], limits::monitor_edges - edges)) {
      const auto [place, is_new] = places.try_emplace(next.id(), states.size());
      if (is_new)
        states.push_back(next);
      guards[place->second] = guard;
    }
    if (states.size() > limits::monitor_states)
      refuse_large_monitor(fmt::format("more than {} states", limits::monitor_states));
    if ((edges += guards.size()) > limits::monitor_edges)
      refuse_large_monitor(fmt::format("more than {} edges", limits::monitor_edges));
    machine.verdicts.push_back(tableau.verdict(states[from]));
    machine.guards.push_back(std::move(guards));
  }
  return machine;
}

/// Moore's refinement. Equal guards are one node in BuDDy, so their ids tell states apart.
Machine minimise(const Machine& machine) {
  std::vector<size_t> classes(machine.verdicts.size());
  for (size_t count = 1;;) {
    Machine merged;
    std::map<std::vector<size_t>, size_t> signatures;
    std::vector<size_t> refined;
    for (size_t state = 0; state < classes.size(); ++state) {
      Guards guards;
      for (const auto& [to, guard] : machine.guards[state])
        guards[classes[to]] |= guard;
      std::vector<size_t> signature{classes[state], static_cast<size_t>(machine.verdicts[state])};
      for (const auto& [to, guard] : guards)
        signature.insert(signature.end(), {to, static_cast<size_t>(guard.id())});
      const auto [place, is_new] = signatures.try_emplace(std::move(signature), signatures.size());
      refined.push_back(place->second);
      if (is_new) {
        merged.verdicts.push_back(machine.verdicts[state]);
        merged.guards.push_back(std::move(guards));
      }
    }
    if (std::exchange(count, signatures.size()) == signatures.size())
      return merged;
    classes = std::move(refined);
  }
}

/// Turns guards into plain decisions, so that a running monitor needs no BuDDy.
class Flattener {
public:
  Flattener(const Tableau& tableau, Automaton& out) : tableau_(&tableau), out_(&out) {}

  int32_t flatten(const Guards& guards) {
    if (guards.size() == 1)
      return ~static_cast<int32_t>(guards.begin()->first);
    std::vector<size_t> key;
    int top = INT32_MAX;
    for (const auto& [to, guard] : guards) {
      key.insert(key.end(), {to, static_cast<size_t>(guard.id())});
      top = std::min(top, bdd_var(guard));
    }
    if (const auto known = done_.find(key); known != done_.end())
      return known->second;
    if ((work_ += guards.size()) > 20 * limits::monitor_edges)
      refuse_large_monitor("more work than the limit");
    const Automaton::Decision decision{tableau_->atom_of(top), flatten(given(guards, top, false)),
                                       flatten(given(guards, top, true))};
    out_->decisions.push_back(decision);
    return done_[key] = static_cast<int32_t>(out_->decisions.size() - 1);
  }

private:
  static Guards given(const Guards& guards, int variable, bool value) {
    Guards result;
    for (const auto& [to, guard] : guards) {
      const bdd rest = bdd_var(guard) != variable ? guard
                       : value                    ? bdd_high(guard)
                                                  : bdd_low(guard);
      if (rest != bddfalse)
        result[to] = rest;
    }
    return result;
  }

  const Tableau* tableau_;
  Automaton* out_;
  std::map<std::vector<size_t>, int32_t> done_;
  size_t work_ = 0;
};

/// Covers the guard with prime implicants.
Automaton::Edge labelled_edge(const Tableau& tableau, size_t to, const bdd& guard) {
  Automaton::Edge edge{to};
  bdd rest = guard;
  while (rest != bddfalse && edge.guard.size() < longest_label) {
    bdd cube = bdd_satone(rest);
    Automaton::Cube& literals = edge.guard.emplace_back();
    for (bdd path = cube; path != bddtrue;) {
      const bool is_true = bdd_low(path) == bddfalse;
      if (const bdd wider = bdd_exist(cube, bdd_ithvar(bdd_var(path))); (wider >> guard) == bddtrue)
        cube = wider;
      else
        literals.emplace_back(tableau.atom_of(bdd_var(path)), is_true);
      path = is_true ? bdd_high(path) : bdd_low(path);
    }
    rest &= !cube;
  }
  edge.is_shortened = rest != bddfalse;
  return edge;
}

std::vector<uint16_t> tabulate(const Automaton& automaton) {
  const size_t atoms = automaton.atoms.size();
  std::vector<uint16_t> moves(
      atoms <= 8 && automaton.states.size() <= 64 ? automaton.states.size() << atoms : 0);
  for (uint32_t place = 0; place < moves.size(); ++place)
    moves[place] = static_cast<uint16_t>(automaton.step(
        place >> atoms, [&](uint32_t atom) { return (place >> (atoms - 1 - atom) & 1U) != 0; }));
  return moves;
}

} // namespace

Automaton synthesise(const Terms& terms, TermId formula, Synthesis how) {
  const Tableau tableau(terms, formula, how);
  const Machine whole = determinise(tableau);
  const Machine machine = minimise(whole);
  Automaton automaton{tableau.atoms()};
  Flattener flattener(tableau, automaton);
  for (size_t state = 0; state < machine.verdicts.size(); ++state) {
    automaton.states.push_back({machine.verdicts[state], flattener.flatten(machine.guards[state])});
    if (how.with_edges)
      for (const auto& [to, guard] : machine.guards[state])
        automaton.states.back().edges.push_back(labelled_edge(tableau, to, guard));
  }
  automaton.moves = tabulate(automaton);
  bddStat table{};
  bdd_stats(&table);
  automaton.work = static_cast<size_t>(table.produced) / 50;
  for (const Guards& guards : whole.guards)
    automaton.work += guards.size();
  return automaton;
}

} // namespace bootfarm
