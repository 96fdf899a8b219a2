#include "parsers/temporal/expression_reader.hpp"

#include <charconv>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"
#include "parsers/suggestion.hpp"

namespace bootfarm {
namespace {

using Language = NameScope::Language;

constexpr int prefix_level = 9;
constexpr int sign_level = 13;

struct Binding {
  int level = 0;
  bool is_right_first = false;
};

/// One spelling for each operator.
std::string symbol_of(const Syntax& op) {
  static const std::map<std::string, std::string> plain{
      {"<=>", "<->"}, {"↔", "<->"}, {"=>", "->"}, {"→", "->"}, {"||", "|"},
      {"\\/", "|"},   {"∨", "|"},   {"or", "|"},  {"&&", "&"}, {"/\\", "&"},
      {"∧", "&"},     {"and", "&"}, {"xor", "^"}, {"∪", "u"},  {"≤", "<="},
      {"≥", ">="},    {"≠", "!="},  {"~", "!"},   {"¬", "!"},  {"not", "!"},
      {"[]", "g"},    {"□", "g"},   {"<>", "f"},  {"◇", "f"},  {"○", "x"}};
  const std::string written = lower_case(op.children.front().text);
  const auto found = plain.find(written);
  return found != plain.end() ? found->second : written;
}

Binding binding_of(const std::string& symbol) {
  static const std::map<std::string, Binding> table{
      {"<->", {1, true}}, {"->", {2, true}}, {"^", {3}},       {"|", {4}},
      {"&", {5}},         {"when", {6}},     {"within", {7}},  {"u", {8, true}},
      {"r", {8, true}},   {"w", {8, true}},  {"m", {8, true}}, {"s", {8, true}},
      {"+", {11}},        {"-", {11}},       {"*", {12}},      {"/", {12}}};
  const auto found = table.find(symbol);
  return found != table.end() ? found->second : Binding{10};
}

bool is_truth(Sort sort) {
  return sort == Sort::event || sort == Sort::condition;
}

} // namespace

std::string with_article(Sort sort) {
  return fmt::format("{} {}", sort == Sort::event || sort == Sort::interrupt ? "an" : "a",
                     name_of(sort));
}

FlagValue ExpressionReader::read(const Syntax& syntax) try {
  if (syntax.kind != Syntax::Kind::expression)
    return operand(syntax);
  Row row{syntax.children.data(), syntax.children.data() + syntax.children.size()};
  return climb(row, 0);
} catch (const LocatedError&) {
  throw;
} catch (const InputError& error) {
  syntax.fail(error.what());
}

FlagValue ExpressionReader::read(const Syntax& syntax, Sort wanted) {
  FlagValue result = read(syntax);
  if (wanted == Sort::condition)
    return {truth_of(syntax, result)};
  if (wanted == Sort::interrupt && result.sort == Sort::value &&
      terms()[result.id].op == Op::constant && !result.text)
    result.sort = wanted;
  if (result.sort != wanted)
    syntax.fail(fmt::format("this is {}, and {} is needed{}", with_article(result.sort),
                            with_article(wanted),
                            wanted == Sort::event && result.sort == Sort::condition
                                ? "; start(C) is the moment at which a condition becomes true"
                                : ""));
  return result;
}

TermId ExpressionReader::present(const Syntax& where, Sort wanted) {
  const TermId id = read(where, wanted).id;
  if (terms().looks_ahead(id))
    where.fail(
        "this looks into the future, which only a property can; use O, H, Y or S for the past");
  return id;
}

TermId ExpressionReader::truth_of(const Syntax& where, const FlagValue& typed) const {
  if (!is_truth(typed.sort) && (typed.sort != Sort::value || typed.id > Terms::truth))
    where.fail(fmt::format("{} is neither true nor false; compare it with something",
                           with_article(typed.sort)));
  return typed.id;
}

FlagValue ExpressionReader::climb(Row& row, int least) {
  const Syntax& first = *row.at++;
  if (++depth_ > limits::formula_depth + 10)
    first.fail(fmt::format("this is nested more than {} deep; split it into several properties",
                           limits::formula_depth));
  const auto labelled = [&](FlagValue typed) {
    if (terms().label(typed.id).empty())
      terms().set_label(typed.id, {first.text.data(), row.at[-1].text.end()});
    return typed;
  };
  FlagValue left = labelled(
      first.kind != Syntax::Kind::prefix
          ? operand(first)
          : apply_prefix(first, climb(row, symbol_of(first) == "-" ? sign_level : prefix_level)));
  while (row.at != row.end) {
    const Syntax& infix = *row.at;
    const std::string symbol = symbol_of(infix);
    const auto [level, is_right_first] = binding_of(symbol);
    if (level < least)
      break;
    ++row.at;
    const FlagValue right = climb(row, is_right_first ? level : level + 1);
    left = labelled(apply_infix(infix, symbol, left, right));
  }
  --depth_;
  return left;
}

FlagValue ExpressionReader::operand(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::name:
      return named(syntax);
    case Syntax::Kind::number:
      return number(syntax);
    case Syntax::Kind::text: {
      std::string inner(syntax.text.substr(1, syntax.text.size() - 2));
      return scope_->language == Language::ltl ? proposition(syntax, inner)
                                               : text(std::move(inner));
    }
    case Syntax::Kind::call:
      return call(syntax);
    case Syntax::Kind::interval: {
      const TermId opens = present(syntax.children[0], Sort::event);
      const TermId stays = terms().negate(present(syntax.children[1], Sort::event));
      return {terms().make(Op::since, stays, terms().both(opens, stays))};
    }
    default:
      return read(syntax);
  }
}

FlagValue ExpressionReader::text(std::string value) {
  const double number = parse_number(value).value_or(value_of_text(value));
  return {terms().leaf(Op::constant, number), Sort::value, std::move(value)};
}

FlagValue ExpressionReader::proposition(const Syntax& where, const std::string& name) {
  auto& known = out_->propositions;
  const auto place = static_cast<size_t>(std::ranges::find(known, name) - known.begin());
  if (place == limits::propositions)
    where.fail(fmt::format("at most {} propositions can be named; split the formula",
                           limits::propositions));
  if (place == known.size())
    known.push_back(name);
  const TermId id = terms().leaf(Op::proposition, static_cast<double>(place));
  terms().set_label(id, name);
  return {id, Sort::event};
}

FlagValue ExpressionReader::named(const Syntax& syntax) {
  static const Pattern run_together(R"(^[GFX]+[a-z]\d*$)");
  const std::string name(syntax.text);
  if (const std::string lower = lower_case(name); lower == "true" || lower == "false")
    return {lower == "true" ? Terms::truth : Terms::falsity};
  if (scope_->language == Language::ltl) {
    if (run_together.matches(name))
      syntax.fail(
          "is this an operator and a proposition? Put a blank between them, or the name in quotes");
    return proposition(syntax, name);
  }
  if (const auto bound = bindings_.find(name); bound != bindings_.end())
    return bound->second;
  if (const auto known = scope_->names.find(name); known != scope_->names.end())
    return call_defined(syntax, *known->second);
  if (name == "now")
    return {terms().leaf(Op::now), Sort::value, {}, true};
  if (auto atomic = call_atomic(syntax, name))
    return *atomic;
  std::vector<std::string_view> known;
  known.reserve(scope_->names.size());
  for (const auto& entry : scope_->names)
    known.emplace_back(entry.first);
  syntax.fail(fmt::format(
      "'{}' is not {} above; {}", name,
      scope_->language == Language::medl ? "imported or defined" : "declared or defined",
      known.empty() ? "add it before its first use" : suggest(name, known)));
}

FlagValue ExpressionReader::number(const Syntax& syntax) {
  static const std::map<std::string, double> units{{"ns", 1},    {"us", 1e3},  {"µs", 1e3},
                                                   {"μs", 1e3},  {"ms", 1e6},  {"s", 1e9},
                                                   {"sec", 1e9}, {"min", 6e10}};
  const std::string written = lower_case(syntax.text);
  const bool is_hex = written.starts_with("0x");
  double value = HUGE_VAL;
  const char* end = written.data() + written.size();
  const auto read = std::from_chars(written.data() + (is_hex ? 2 : 0), end, value,
                                    is_hex ? std::chars_format::hex : std::chars_format::fixed);
  const std::string unit(trim({read.ptr, end}));
  value = unit.empty() ? value : std::round(value * units.at(unit));
  if (value > 1e19)
    syntax.fail("this number is too large");
  return {terms().leaf(Op::constant, value), Sort::value, {}, !unit.empty()};
}

double ExpressionReader::time_in(const Syntax& where, const FlagValue& time) const {
  const Term& term = terms()[time.id];
  if (!time.is_time || term.op != Op::constant || term.number <= 0 ||
      term.number > static_cast<double>(limits::longest_duration.count()))
    where.fail("this needs a fixed time above zero and up to a year, with its unit, such as 5ms");
  return term.number;
}

double ExpressionReader::bound_of(const Syntax& op, bool is_allowed) {
  if (op.children.size() == 1)
    return 0;
  if (!is_allowed)
    op.children[1].fail("only F, G, U, O, H and S take a bound");
  return time_in(op.children[1], read(op.children[1]));
}

FlagValue ExpressionReader::apply_prefix(const Syntax& prefix, const FlagValue& operand) {
  const std::string symbol = symbol_of(prefix);
  const double bound =
      bound_of(prefix, symbol == "f" || symbol == "g" || symbol == "o" || symbol == "h");
  if (symbol == "-")
    return apply_infix(prefix, symbol, {Terms::falsity, Sort::value}, operand);
  TermId id = truth_of(prefix, operand);
  for (auto letter = symbol.rbegin(); letter != symbol.rend(); ++letter) {
    if (*letter == '!')
      id = terms().negate(id);
    else if (*letter == 'o')
      id = terms().once(id, bound);
    else if (*letter == 'h')
      id = terms().negate(terms().once(terms().negate(id), bound));
    else
      id = terms().make(*letter == 'y'   ? Op::previous
                        : *letter == 'x' ? Op::next
                        : *letter == 'f' ? Op::eventually
                                         : Op::always,
                        id, 0, bound);
  }
  return {id};
}

FlagValue ExpressionReader::within(const Syntax& infix, const FlagValue& left,
                                   const FlagValue& right) {
  const double bound = time_in(infix, right);
  const Term term = terms()[truth_of(infix, left)];
  if ((term.op == Op::eventually || term.op == Op::until) && !term.is_bounded())
    return {terms().make(term.op, term.left, term.right, bound)};
  return {terms().make(Op::eventually, left.id, 0, bound)};
}

FlagValue ExpressionReader::compare(const Syntax& infix, std::string_view symbol,
                                    const FlagValue& left, const FlagValue& right) {
  const auto family = [](Sort sort) { return sort == Sort::mutex ? Sort::queue : sort; };
  const bool is_equality = symbol == "==" || symbol == "!=";
  if (is_truth(left.sort) || family(left.sort) != family(right.sort) ||
      (!is_equality && (left.sort != Sort::value || left.text || right.text)))
    infix.fail(fmt::format("'{}' cannot take {} and {}", symbol,
                           left.text ? "a text" : with_article(left.sort),
                           right.text ? "a text" : with_article(right.sort)));
  if (symbol == "==")
    return {terms().make(Op::equal, left.id, right.id)};
  if (symbol == "!=")
    return {terms().both(
        terms().both(terms().make(Op::defined, left.id), terms().make(Op::defined, right.id)),
        terms().negate(terms().make(Op::equal, left.id, right.id)))};
  const bool is_arithmetic = binding_of(std::string(symbol)).level > 10;
  // "time(b) - time(a) < 5" would be nanoseconds.
  const auto is_bare = [&](const FlagValue& one) {
    return !one.is_time && one.id != Terms::falsity && terms()[one.id].op == Op::constant;
  };
  if (symbol != "*" && symbol != "/" &&
      ((left.is_time && is_bare(right)) || (right.is_time && is_bare(left))))
    infix.fail("one side is a time, so the other needs a unit, such as 5ms");
  if (!is_arithmetic) {
    const Op op = symbol.size() == 1 ? Op::less : Op::at_most;
    return {symbol.front() == '<' ? terms().make(op, left.id, right.id)
                                  : terms().make(op, right.id, left.id)};
  }
  const size_t which = std::string_view("+-*/").find(symbol);
  const bool is_time =
      symbol == "/" ? left.is_time && !right.is_time : left.is_time || right.is_time;
  const Term a = terms()[left.id];
  const Term b = terms()[right.id];
  const double folded =
      std::array{a.number + b.number, a.number - b.number, a.number * b.number, a.number / b.number}
          .at(which);
  if (a.op == Op::constant && b.op == Op::constant && std::isfinite(folded))
    return {terms().leaf(Op::constant, folded), Sort::value, {}, is_time};
  return {terms().make(std::array{Op::sum, Op::difference, Op::product, Op::quotient}.at(which),
                       left.id, right.id),
          Sort::value,
          {},
          is_time};
}

FlagValue ExpressionReader::apply_infix(const Syntax& infix, std::string_view symbol,
                                        const FlagValue& left, const FlagValue& right) {
  const double bound = bound_of(infix, symbol == "u" || symbol == "s");
  if (symbol == "within")
    return within(infix, left, right);
  if (binding_of(std::string(symbol)).level > prefix_level)
    return compare(infix, symbol, left, right);
  const TermId a = truth_of(infix, left);
  const TermId b = truth_of(infix, right);
  const bool is_now = !terms().looks_ahead(a) && !terms().looks_ahead(b);
  const auto event_if = [&](bool is_event) {
    return is_event && is_now ? Sort::event : Sort::condition;
  };
  if (symbol == "when" && (left.sort != Sort::event || !is_now))
    infix.fail("'when' takes an event, and then a condition that does not look ahead");
  if (symbol == "&" || symbol == "when")
    return {terms().make(Op::conjunction, a, b),
            event_if(left.sort == Sort::event || right.sort == Sort::event)};
  if (symbol == "|")
    return {terms().make(Op::disjunction, a, b),
            event_if(left.sort == Sort::event && right.sort == Sort::event)};
  if (symbol == "^")
    return {terms().negate(terms().make(Op::equivalence, a, b))};
  if (symbol == "r" || symbol == "m")
    return {terms().make(symbol == "r" ? Op::weak_until : Op::until, b, terms().both(a, b))};
  static const std::map<std::string_view, Op> others{{"->", Op::implication},
                                                     {"<->", Op::equivalence},
                                                     {"u", Op::until},
                                                     {"w", Op::weak_until},
                                                     {"s", Op::since}};
  return {terms().make(others.at(symbol), a, b, bound)};
}

} // namespace bootfarm
