#pragma once

#include "models/names.hpp"
#include "models/temporal/terms.hpp"

namespace bootfarm {

/// What a trace says of all its endless continuations.
enum class Truth : uint8_t { open, yes, no };

template <>
inline constexpr auto names<Truth> = spellings("?", "true", "false");

/// A minimal deterministic monitor. It starts in state 0.
struct Automaton {
  /// A test of one atom. A target from 0 is another decision, and `~state` is a state.
  struct Decision {
    uint32_t atom = 0;
    int32_t if_false = 0;
    int32_t if_true = 0;
  };
  /// Atoms, each with the value that it must have.
  using Cube = std::vector<std::pair<uint32_t, bool>>;
  struct Edge {
    size_t to = 0;
    /// Alternatives.
    std::vector<Cube> guard;
    bool is_shortened = false;
  };
  struct State {
    Truth verdict{};
    int32_t first_decision = 0;
    /// Only if asked for.
    std::vector<Edge> edges;
  };

  std::vector<TermId> atoms;
  std::vector<State> states;
  std::vector<Decision> decisions;
  /// The same as a table, by state and then by all atoms, if that is small. It has no branch to
  /// guess.
  std::vector<uint16_t> moves;
  /// What building it took, in edges or their worth in other steps.
  size_t work = 0;

  /// `holds` takes a place in `atoms`.
  template <class Holds>
  uint32_t step(uint32_t state, Holds holds) const {
    if (!moves.empty()) {
      for (uint32_t atom = 0; atom < atoms.size(); ++atom)
        state = state << 1U | static_cast<uint32_t>(holds(atom));
      return moves[state];
    }
    int32_t at = states[state].first_decision;
    while (at >= 0)
      at = holds(decisions[at].atom) ? decisions[at].if_true : decisions[at].if_false;
    return ~at;
  }

  bool can_give(Truth verdict) const {
    return std::ranges::count(states, verdict, &State::verdict) > 0;
  }
};

struct Synthesis {
  /// The verdict is that of a trace which ends here, and so never open.
  bool finite = false;
  /// What looks only back counts as an atom, so the monitor can start over and forget nothing.
  bool past_as_atoms = false;
  bool with_edges = false;
};

/// `formula` has no bound on an operator that looks ahead. Throws InputError past the limits.
Automaton synthesise(const Terms& terms, TermId formula, Synthesis how);

} // namespace bootfarm
