// The calls in an expression: what a guest can be asked, MaC's functions, and the user's own.

#include <variant>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/suggestion.hpp"
#include "parsers/temporal/expression_reader.hpp"

namespace bootfarm {
namespace {

struct Atomic {
  std::string_view name;
  std::variant<Happening, Query> what;
  /// What it applies to. `any` stands for the first.
  std::vector<Sort> operands;
  Sort result = Sort::event;
};

const std::vector<Atomic>& atomics() {
  using enum Happening;
  using enum Sort;
  static const std::vector<Atomic> all{
      {"created", created, {task, queue, mutex}},
      {"deleted", deleted, {task, queue, mutex}},
      {"readied", readied, {task}},
      {"scheduled", scheduled, {task}},
      {"started", started, {task}},
      {"finished", finished, {task}},
      {"preempted", preempted, {task}},
      {"blocked", blocked, {task}},
      {"delayed", delayed, {task}},
      {"suspended", suspended, {task}},
      {"resumed", resumed, {task}},
      {"priority_changed", priority_changed, {task}},
      {"entered", entered, {interrupt}},
      {"left", left, {interrupt}},
      {"sent", sent, {queue}},
      {"received", received, {queue}},
      {"overflowed", overflowed, {queue}},
      {"given", sent, {mutex}},
      {"taken", received, {mutex}},
      {"allocated", allocated},
      {"freed", freed},
      {"allocation_failed", allocation_failed},
      {"marked", marked, {mark}},
      {"exists", Query::exists, {task, queue, mutex}, condition},
      {"is_running", Query::is_running, {task}, condition},
      {"is_ready", Query::is_ready, {task}, condition},
      {"is_blocked", Query::is_blocked, {task}, condition},
      {"is_delayed", Query::is_delayed, {task}, condition},
      {"is_suspended", Query::is_suspended, {task}, condition},
      {"in_interrupt", Query::in_interrupt, {interrupt}, condition},
      {"priority", Query::priority, {task}, value},
      {"length", Query::length, {queue}, value},
      {"heap_used", Query::heap_used, {}, value},
      {"current", Query::current, {}, task},
      {"awaited", Query::awaited, {task}, queue},
      {"holder", Query::holder, {mutex, queue}, task}};
  return all;
}

constexpr auto other_functions =
    spellings("start", "end", "defined", "time", "value", "count", "console", "stage", "violation");

/// A bare name is a call with none.
void need_arguments(const Syntax& call, size_t count) {
  if (std::max<size_t>(call.children.size(), 1) != count + 1)
    call.fail(fmt::format("'{}' takes {}",
                          call.children.empty() ? call.text : call.children.front().text,
                          count == 0   ? "no argument"
                          : count == 1 ? "one argument"
                                       : fmt::format("{} arguments", count)));
}

void need_pedl(const Syntax& call, const NameScope& scope) {
  if (scope.language != NameScope::Language::pedl)
    call.fail(
        "this reads the guest, so it belongs between Mobscr and END; define and export it there");
}

double place_in(std::vector<std::string>& list, const std::string& entry) {
  const auto place = std::ranges::find(list, entry) - list.begin();
  if (std::cmp_equal(place, list.size()))
    list.push_back(entry);
  return static_cast<double>(place);
}

} // namespace

bool ExpressionReader::is_built_in(std::string_view name) {
  return name == "any" || name == "now" || name == "true" || name == "false" ||
         std::ranges::count(other_functions, name) > 0 ||
         std::ranges::count(atomics(), name, &Atomic::name) > 0;
}

FlagValue ExpressionReader::call(const Syntax& syntax) {
  const std::string_view name = syntax.children.front().text;
  if (const auto known = scope_->names.find(name);
      known != scope_->names.end() && !is_built_in(name))
    return call_defined(syntax, *known->second);
  if (auto atomic = call_atomic(syntax, name))
    return *atomic;
  if (name == "value")
    return value_at(syntax);
  if (std::ranges::count(other_functions, name) == 0) {
    std::vector<std::string_view> known(other_functions.begin(), other_functions.end());
    for (const Atomic& atomic : atomics())
      known.push_back(atomic.name);
    for (const auto& entry : scope_->names)
      known.emplace_back(entry.first);
    syntax.fail(scope_->language == NameScope::Language::ltl
                    ? "an operator is missing between this name and '('"
                    : fmt::format("there is no function '{}'; {}", name, suggest(name, known)));
  }
  need_arguments(syntax, 1);
  const Syntax& argument = syntax.children[1];
  if (name == "console" || name == "stage")
    return call_with_text(syntax, name);
  if (name == "violation")
    return violation(argument);
  if (name == "time")
    return {terms().make(Op::latch, present(argument, Sort::event), terms().leaf(Op::now)),
            Sort::value,
            {},
            true};
  if (name == "count")
    return {terms().make(Op::count, present(argument, Sort::event)), Sort::value};
  if (name == "defined") {
    const FlagValue typed = read(argument);
    if (typed.sort > Sort::condition)
      return {terms().make(Op::defined, typed.id)};
    TermId all = Terms::truth;
    for (const TermId id : terms().below({present(argument, Sort::condition)}))
      if (const Term term = terms()[id]; term.op >= Op::less && term.op <= Op::equal)
        all = terms().both(all, terms().both(terms().make(Op::defined, term.left),
                                             terms().make(Op::defined, term.right)));
    return {all};
  }
  const TermId holds = present(argument, Sort::condition);
  const TermId held = terms().make(Op::previous, holds);
  return {name == "start" ? terms().both(holds, terms().negate(held))
                          : terms().both(terms().negate(holds), held),
          Sort::event};
}

FlagValue ExpressionReader::call_defined(const Syntax& syntax, Meaning& meaning) {
  need_arguments(syntax, meaning.parameters.size());
  if (meaning.parameters.empty())
    return meaning.value;
  Bindings arguments;
  std::vector<TermId> key;
  key.reserve(meaning.parameters.size());
  for (const auto& [name, sort] : meaning.parameters)
    key.push_back((arguments[name] = read(syntax.children[key.size() + 1], sort)).id);
  if (!meaning.uses.contains(key)) {
    if (meaning.uses.size() == limits::propositions)
      syntax.fail(
          fmt::format("one definition takes at most {} different arguments", limits::propositions));
    meaning.uses[key] =
        ExpressionReader(*out_, *meaning.home, std::move(arguments), depth_).read(*meaning.body).id;
  }
  FlagValue result = meaning.value;
  result.id = meaning.uses[key];
  terms().set_label(result.id, syntax.text);
  return result;
}

std::optional<FlagValue> ExpressionReader::call_atomic(const Syntax& syntax,
                                                       std::string_view name) {
  const auto atomic = std::ranges::find(atomics(), name, &Atomic::name);
  if (atomic == atomics().end())
    return std::nullopt;
  need_pedl(syntax, *scope_);
  need_arguments(syntax, atomic->operands.empty() ? 0 : 1);
  const auto* happening = std::get_if<Happening>(&atomic->what);
  const Sort usual = atomic->operands.empty() ? Sort::none : atomic->operands.front();
  TermId operand = 0;
  if (usual == Sort::none || syntax.children[1].text == "any") {
    if (usual != Sort::none && happening == nullptr && usual != Sort::interrupt)
      syntax.children[1].fail(
          "'any' is for events; use a parameter here, and `for each` in the property");
    operand = terms().leaf(Op::any, static_cast<double>(usual));
  } else {
    const FlagValue given = read(syntax.children[1]);
    operand = std::ranges::count(atomic->operands, given.sort) > 0
                  ? given.id
                  : read(syntax.children[1], usual).id;
  }
  const double which =
      std::visit([](auto what) { return static_cast<double>(what); }, atomic->what);
  return FlagValue{
      terms().make(happening != nullptr ? Op::happening : Op::query, operand, 0, which),
      atomic->result};
}

FlagValue ExpressionReader::call_with_text(const Syntax& syntax, std::string_view name) {
  need_pedl(syntax, *scope_);
  const Syntax& argument = syntax.children[1];
  const auto given = read(argument).text;
  if (!given)
    argument.fail("this needs a text in quotes");
  if (name == "stage")
    return {terms().leaf(Op::stage, place_in(out_->stages, *given)), Sort::event};
  try {
    const Pattern checked(*given);
  } catch (const InputError& error) {
    argument.fail(fmt::format("this is no RE2 pattern: {}", error.what()));
  }
  return {terms().leaf(Op::console, place_in(out_->patterns, *given)), Sort::event};
}

FlagValue ExpressionReader::value_at(const Syntax& syntax) {
  if (syntax.children.size() != 2)
    need_arguments(syntax, 2);
  const TermId event = present(syntax.children[1], Sort::event);
  TermId source = event;
  while (terms()[source].op == Op::conjunction)
    source = terms()[source].left;
  const Term atom = terms()[source];
  if (atom.op == Op::happening && syntax.children.size() == 2)
    return {terms().make(Op::latch, event, terms().leaf(Op::payload)), Sort::value};
  if (atom.op != Op::console)
    syntax.fail(
        "value(E) is for one atomic event, perhaps with 'when', and value(E, N) for a console "
        "pattern");
  const Term group =
      terms()[syntax.children.size() == 2 ? Terms::truth
                                          : read(syntax.children[2], Sort::value).id];
  const size_t groups = Pattern(out_->patterns.at(static_cast<size_t>(atom.number))).group_count();
  if (group.op != Op::constant || group.number < 1 || group.number > static_cast<double>(groups) ||
      group.number != std::floor(group.number))
    syntax.children.back().fail(fmt::format("the pattern has {} in parentheses, counted from 1",
                                            count_of(groups, "group")));
  return {terms().make(Op::latch, event, terms().make(Op::capture, source, 0, group.number - 1)),
          Sort::value};
}

FlagValue ExpressionReader::violation(const Syntax& syntax) {
  if (!takes_violations_)
    syntax.fail("violation() is for feedback, as in: on violation(mission) do suspend(b);");
  auto& properties = out_->properties;
  const auto property = std::ranges::find(properties, syntax.text, &Property::name);
  if (property == properties.end())
    syntax.fail(fmt::format("there is no property '{}' above", syntax.text));
  property->restarts = true;
  return {terms().leaf(Op::violation, static_cast<double>(property - properties.begin())),
          Sort::event};
}

} // namespace bootfarm
