#pragma once

#include <mutex>

#include <bdd.h>

#include "models/temporal/automaton.hpp"

namespace bootfarm {

/// Holds BuDDy, which has one table for the whole process. Work past a fixed budget throws
/// InputError. It has to outlive every `bdd`.
class BddSession {
public:
  explicit BddSession(size_t variables);
  BddSession(const BddSession&) = delete;
  BddSession& operator=(const BddSession&) = delete;
  ~BddSession();

private:
  std::unique_lock<std::mutex> lock_;
};

[[noreturn]] void refuse_large_monitor(std::string_view why);

/// The Büchi automata of a formula and of its negation, as one relation. A state gives each
/// temporal subformula a truth value, and an edge is there if the atoms agree with both its ends.
class Tableau {
public:
  Tableau(const Terms& terms, TermId formula, Synthesis how);

  const std::vector<TermId>& atoms() const { return atoms_; }
  uint32_t atom_of(int variable) const { return atom_places_.at(variable); }

  /// A set of states of each automaton, which is a state of their determinised product.
  const bdd& initial() const { return initial_; }
  /// The product states that follow one, each with the atoms that lead there.
  std::vector<std::pair<bdd, bdd>> successors(const bdd& state, size_t most) const;
  Truth verdict(const bdd& state) const;

private:
  struct Variable {
    bdd now;
    bdd then;
  };

  bdd holds(TermId id);
  bdd translate(TermId id);
  bdd translate_temporal(const Term& term, const bdd& left, const bdd& right);
  Variable add_variable();
  bool is_atom(TermId id) const;
  bool holds_on_empty_trace(TermId id) const;
  bdd before(const bdd& edges, const bdd& states) const;
  bdd reaching(const bdd& edges, bdd states, const bdd& within) const;
  bdd live_states() const;

  const Terms* terms_;
  Synthesis how_;
  BddSession session_;
  std::map<TermId, bdd> translated_;
  std::vector<TermId> atoms_;
  std::map<int, uint32_t> atom_places_;
  /// Variable 0 tells the formula's automaton from its negation's.
  int variables_ = 1;
  /// BuDDy frees them.
  bddPair* to_then_ = bdd_newpair();
  bddPair* to_now_ = bdd_newpair();
  bdd is_positive_ = bdd_ithvar(0);
  bdd atom_variables_ = bddtrue;
  bdd now_variables_ = bddtrue;
  bdd then_variables_ = bddtrue;
  bdd edges_ = bddtrue;
  /// Each has to be taken again and again, or an eventuality is put off for ever.
  std::vector<bdd> accepting_;
  bdd initial_ = bddtrue;
  /// Where a finite trace may end.
  bdd final_ = bddtrue;
};

} // namespace bootfarm
