#include "models/temporal/specification.hpp"

#include <fmt/format.h>

#include "models/errors.hpp"

namespace bootfarm {
namespace {

unsigned hooks_of(Sort sort) {
  switch (sort) {
    case Sort::task:
      return hook::tasks;
    case Sort::queue:
      return hook::queues;
    case Sort::mutex:
      return hook::mutexes;
    default:
      return 0;
  }
}

/// Besides those of its operand.
unsigned hooks_of(Happening happening) {
  using enum Happening;
  if (happening >= readied && happening <= resumed)
    return hook::tasks | hook::scheduling;
  if (happening >= allocated && happening <= allocation_failed)
    return hook::heap;
  if (happening == priority_changed)
    return hook::tasks | hook::priorities;
  return happening == entered || happening == left ? hook::interrupts : 0;
}

unsigned hooks_of(Query query) {
  switch (query) {
    case Query::exists:
    case Query::length:
      return 0;
    case Query::in_interrupt:
      return hook::interrupts;
    case Query::priority:
      return hook::tasks | hook::priorities;
    case Query::heap_used:
      return hook::heap;
    case Query::awaited:
      return hook::tasks | hook::scheduling | hook::queues | hook::mutexes;
    default:
      return hook::tasks | hook::scheduling;
  }
}

std::vector<TermId> roots_of(const FeedbackRule& rule) {
  std::vector<TermId> roots{rule.event};
  for (const Action& action : rule.actions)
    roots.insert(roots.end(), {action.operand, action.value, action.until.value_or(0)});
  return roots;
}

} // namespace

void Specification::compile(Property& property, bool with_edges) {
  // A past that depends on the future lives in the monitor's state, and would be forgotten.
  property.restarts =
      property.restarts && terms[property.formula].op == Op::always &&
      !terms[property.formula].is_bounded() &&
      std::ranges::none_of(terms.below({property.formula}), [&](TermId id) {
        return (terms[id].op == Op::previous || terms[id].op == Op::since) && terms.looks_ahead(id);
      });
  property.demands = find_demands(terms, property.formula);
  const Demands& demands = property.demands;
  property.endless = synthesise(terms, demands.untimed, {false, property.restarts, with_edges});
  property.finite = synthesise(terms, demands.at_end, {true, true});
  if ((work += property.endless.work + property.finite.work) > limits::edges_in_all)
    throw InputError(
        "the monitors up to this one are too large together; split the large properties into "
        "smaller ones");

  std::vector<TermId> roots = demands.triggers;
  for (const Automaton* automaton : {&property.endless, &property.finite})
    roots.insert(roots.end(), automaton->atoms.begin(), automaton->atoms.end());
  for (const Deadline& deadline : demands.deadlines)
    roots.insert(roots.end(), {deadline.opens, deadline.goal});
  property.circuit = Circuit(terms, roots);
  property.circuit.is_timed = property.circuit.is_timed || !demands.deadlines.empty();
  // It steps at every line of such a trace, even if it names nothing.
  property.circuit.on_every_line = property.circuit.on_every_line || !property.circuit.has_inputs();
  for (const TermId atom : property.endless.atoms)
    property.endless_cells.push_back(property.circuit.cell_of(atom));
  for (const TermId atom : property.finite.atoms)
    property.finite_cells.push_back(property.circuit.cell_of(atom));
}

void Specification::compile(FeedbackRule& rule) const {
  rule.circuit = Circuit(terms, roots_of(rule));
}

unsigned Specification::hooks_for(const std::vector<TermId>& roots) const {
  unsigned needed = 0;
  for (const TermId id : terms.below(roots)) {
    const auto which = static_cast<size_t>(
        terms[id].op >= Op::happening && terms[id].op <= Op::any ? terms[id].number : 0);
    if (terms[id].op == Op::happening)
      needed |= hooks_of(static_cast<Happening>(which));
    else if (terms[id].op == Op::query)
      needed |= hooks_of(static_cast<Query>(which));
    else if (terms[id].op == Op::object)
      needed |= hooks_of(objects[which].sort);
    else if (terms[id].op == Op::bound || terms[id].op == Op::any)
      needed |= hooks_of(static_cast<Sort>(which));
  }
  return needed;
}

unsigned Specification::hooks() const {
  unsigned needed = 0;
  for (const Property& property : properties)
    needed |= hooks_for({property.formula}) | hooks_of(property.for_each);
  for (const FeedbackRule& rule : rules)
    needed |= hooks_for(roots_of(rule));
  return needed;
}

bool Specification::needs_trace() const {
  return hooks() != 0 || !rules.empty() || std::ranges::any_of(properties, [](const Property& one) {
           return one.circuit.reads_guest;
         });
}

std::vector<std::string> Specification::property_names() const {
  std::vector<std::string> result;
  result.reserve(properties.size());
  for (const Property& property : properties)
    result.push_back(property.name);
  return result;
}

std::string Specification::canonical() const {
  std::string text = fmt::format("{}\n{}\n", fmt::join(patterns, "\n"), fmt::join(stages, "\n"));
  for (const auto& [sort, name] : objects)
    text += fmt::format("{} {}\n", name_of(sort), name);
  for (TermId id = 0; id < terms.size(); ++id)
    text += fmt::format("{} {} {} {}\n", static_cast<int>(terms[id].op), terms[id].left,
                        terms[id].right, terms[id].number);
  for (const Property& property : properties)
    text += fmt::format("{} {} {} {}\n", property.name, property.formula,
                        name_of(property.for_each), property.is_ongoing);
  for (const FeedbackRule& rule : rules) {
    text += fmt::format("on {}", fmt::join(roots_of(rule), " "));
    for (const Action& action : rule.actions)
      text += fmt::format(" {}", name_of(action.command));
  }
  return text;
}

} // namespace bootfarm
