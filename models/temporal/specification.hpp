#pragma once

#include <optional>

#include "models/temporal/automaton.hpp"
#include "models/temporal/demands.hpp"
#include "models/temporal/signals.hpp"

namespace bootfarm {

struct Property {
  std::string name;
  /// As it was written.
  std::string text;
  TermId formula = 0;
  /// There is a monitor for each object of this sort.
  Sort for_each = Sort::none;
  /// A trace may end while it is waiting for something.
  bool is_ongoing = false;
  /// After a violation it starts over, so that the guest is steered each time.
  bool restarts = false;

  Demands demands;
  Automaton endless;
  Automaton finite;
  Circuit circuit;
  /// Where the circuit has each automaton's atoms.
  std::vector<uint32_t> endless_cells;
  std::vector<uint32_t> finite_cells;
};

struct Action {
  Command command{};
  TermId operand = 0;
  TermId value = 0;
  /// The event at which it is undone.
  std::optional<TermId> until;
};

/// `on EVENT do ACTIONS`.
struct FeedbackRule {
  TermId event = 0;
  std::vector<Action> actions;
  Sort for_each = Sort::none;
  Circuit circuit;
};

/// All that a trace is checked against. Any number of runs may share one.
struct Specification {
  Terms terms;
  std::vector<MonitoredObject> objects;
  std::vector<std::string> propositions;
  std::vector<std::string> patterns;
  std::vector<std::string> stages;
  /// By `id_of_name`.
  std::map<uint32_t, std::string> marks;
  std::vector<Property> properties;
  /// In the order in which they act.
  std::vector<FeedbackRule> rules;
  /// All that the PEDL parts export, used or not.
  std::vector<TermId> exports;

  size_t work = 0;

  /// Builds a property's monitors. Throws InputError.
  void compile(Property& property, bool with_edges = false);
  void compile(FeedbackRule& rule) const;

  /// What the guest has to report for these terms.
  unsigned hooks_for(const std::vector<TermId>& roots) const;
  /// For the properties and the rules.
  unsigned hooks() const;
  /// Whether any of them needs the guest's own trace.
  bool needs_trace() const;
  std::vector<std::string> property_names() const;
  /// The `id` of a stage's record.
  uint32_t place_of_stage(std::string_view name) const {
    return static_cast<uint32_t>(std::ranges::find(stages, name) - stages.begin());
  }
  /// The same for specifications that differ only in layout and comments.
  std::string canonical() const;
};

} // namespace bootfarm
