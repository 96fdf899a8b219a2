#include "models/run/check_ledger.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace bootfarm {

using Kind = event::Tap::Kind;
using Directive = event::Tap::Directive;

namespace {

const Checks& or_no_checks(const std::optional<Checks>& checks) {
  static const Checks none;
  return checks ? *checks : none;
}

} // namespace

CheckLedger::CheckLedger(const std::optional<Checks>& checks, Excuse excuse)
    : checks_(&or_no_checks(checks)),
      counts_all_(checks && !checks->is_implied),
      excuse_(std::move(excuse)),
      missing_(checks_->require.begin(), checks_->require.end()) {}

std::optional<std::string> CheckLedger::Document::problem() const {
  if (!failure && !plan && is_strict && (numbered || indent == 0))
    return "the TAP document ended without a plan";
  if (failure || !plan)
    return counts ? failure : std::nullopt;
  if (is_strict && !numbers.empty() && (*numbers.begin() == 0 || *numbers.rbegin() > *plan))
    return fmt::format("a result is numbered outside the plan 1..{}", *plan);
  const bool exact =
      numbers.size() == *plan && (numbers.empty() || *numbers.rbegin() - *numbers.begin() < *plan);
  if (exact)
    return std::nullopt;
  return fmt::format("the plan 1..{} was not met: {} reported", *plan, numbers.size());
}

/// Closes the documents deeper than `indent`, and gives their first problem.
std::optional<std::string> CheckLedger::unwind(Nest& nest, size_t indent) {
  std::optional<std::string> first;
  for (; !nest.empty() && nest.back().indent > indent; nest.pop_back())
    if (!first)
      first = nest.back().problem();
  return first;
}

std::optional<std::string> CheckLedger::blame(const std::string& name, std::string signature) {
  const auto& ignored = checks_->ignore;
  if (std::find(ignored.begin(), ignored.end(), name) == ignored.end() && !excuse_(signature))
    return signature;
  missing_.erase(name);
  return std::nullopt;
}

std::optional<std::string> CheckLedger::add(const event::Tap& tap) {
  Nest& nest = nests_.at(tap.from_kernel ? 1 : 0);
  if (tap.kind == Kind::bail_out)
    return counts_all_ || std::ranges::any_of(nest, &Document::counts)
               ? std::optional("Bail out! " + tap.name)
               : std::nullopt;
  const bool is_result = tap.kind == Kind::ok || tap.kind == Kind::not_ok;
  const bool in_comment = !nest.empty() && nest.back().indent >= tap.indent;
  const bool is_strict = !nest.empty() && nest.back().is_strict;
  if ((is_result || (tap.kind == Kind::plan && is_strict)) && tap.commented && !in_comment)
    return std::nullopt;
  if (is_result && !tap.number && !nest.empty() && nest.back().is_ktap)
    return std::nullopt;
  // Many programs print a bare "ok". It is a result only where a plan waits for one.
  if ((counts_all_ || is_strict ? tap.kind == Kind::ok : is_result) &&
      !(is_strict && tap.has_dash) && !tap.number && !nest.empty() && nest.back().complete() &&
      nest.back().indent <= tap.indent)
    return std::nullopt;

  const bool inner_excused = std::ranges::any_of(
      nest, [&](const Document& open) { return open.indent > tap.indent && open.excused; });
  auto inner = unwind(nest, tap.indent);
  if (nest.empty() || nest.back().indent < tap.indent) {
    if (nest.size() == limits::tap_depth)
      return fmt::format("results are nested deeper than {} levels", limits::tap_depth);
    // A subtest of TAP 14 is indented by four, and has no version line of its own.
    const bool is_subtest = !nest.empty() && nest.back().is_strict && !tap.commented &&
                            tap.indent == nest.back().indent + 4;
    nest.push_back({.indent = tap.indent, .is_strict = is_subtest});
  }
  Document& document = nest.back();
  const bool used = !document.numbers.empty();
  const bool follows_prose = used && !document.numbered && tap.number != document.numbers.size();
  // A plan that does not follow as many results opens a document, and those were prose.
  const bool ends_prose = tap.kind == Kind::plan && !document.counts && !document.numbered &&
                          tap.number != document.numbers.size();
  const bool starts_over =
      ends_prose || (tap.kind == Kind::start && (used || document.plan)) ||
      (tap.kind == Kind::plan && (document.plan || follows_prose)) ||
      (is_result && used && document.complete() && tap.number == 1 && !document.is_strict);
  if (starts_over)
    document = {.indent = tap.indent,
                .failure = document.problem(),
                .counts = document.problem().has_value()};

  document.is_ktap = document.is_ktap || tap.is_ktap;
  // KUnit once said "TAP version 14" and kept few of its rules.
  if (tap.kind == Kind::start)
    document.is_strict = !tap.is_ktap && !tap.commented && !tap.from_kernel;
  document.counts = document.counts || counts_all_ || !is_result || inner ||
                    (nest.size() > 1 && nest[nest.size() - 2].counts);
  if (is_result)
    inner = add_result(document, tap, std::move(inner), inner_excused);
  if (tap.kind == Kind::plan) {
    document.plan = tap.number;
    document.sealed = !document.numbers.empty();
  }
  if (!document.failure)
    document.failure = std::move(inner);
  return nest.size() == 1 && tap.indent == 0 && document.counts ? document.failure : std::nullopt;
}

std::optional<std::string> CheckLedger::add_result(Document& document, const event::Tap& tap,
                                                   std::optional<std::string> inner,
                                                   bool inner_excused) {
  const uint64_t number = tap.number.value_or(document.numbers.size() + 1);
  if (!document.numbers.insert(number).second && document.is_strict && !document.failure)
    document.failure = fmt::format("two results have the number {}", number);
  else if (document.sealed && document.is_strict && !document.failure)
    document.failure = "the plan stands between results";
  document.numbered = document.numbered || tap.number;
  if (tap.kind == Kind::ok && tap.directive != Directive::skip && !inner)
    missing_.erase(tap.name);
  if (tap.directive != Directive::none)
    return std::nullopt;
  const auto name = tap.name.empty() ? std::to_string(number) : tap.name;
  if (!inner && tap.kind == Kind::ok)
    return std::nullopt;
  std::optional<std::string> failure;
  if (inner)
    failure = blame(name, fmt::format("{}, in '{}'", *inner, name));
  else if (!inner_excused)
    failure = blame(name, fmt::format("check '{}' failed", name));
  document.excused = document.excused || !failure;
  return failure;
}

std::optional<std::string> CheckLedger::add(const event::TestResult& result) {
  using enum event::TestResult::Kind;
  std::optional<std::string> failure;
  if (result.kind == passed) {
    missing_.erase(result.name);
  } else if (result.kind == failed) {
    failure = blame(result.name, fmt::format("check '{}' failed", result.name));
    has_excused_test_ = has_excused_test_ || !failure;
  } else {
    if (result.kind == suite_began && suite_ && suite_ != result.name)
      failure = fmt::format("test suite '{}' did not finish", *suite_);
    else if (result.kind == suite_failed && !has_excused_test_)
      failure = blame(result.name, result.name.empty()
                                       ? "a test suite failed"
                                       : fmt::format("test suite '{}' failed", result.name));
    has_excused_test_ = has_excused_test_ || (result.kind == suite_failed && !failure);
    suite_ = result.kind == suite_began ? std::optional(result.name) : std::nullopt;
  }
  return failure;
}

std::optional<std::string> CheckLedger::add(const std::string& name,
                                            const event::CheckEnded& ended) {
  if (ended.status != 0U)
    return blame(name,
                 fmt::format("check '{}' {}{}{}", name,
                             ended.status ? fmt::format("failed with status {}", *ended.status)
                                          : "did not end",
                             ended.last_words.empty() ? "" : ": ", ended.last_words));
  missing_.erase(name);
  return std::nullopt;
}

std::optional<std::string> CheckLedger::suspected() const {
  for (const Nest& nest : nests_)
    for (const Document& document : nest)
      if (document.failure && document.counts)
        return document.failure;
  return std::nullopt;
}

std::optional<std::string> CheckLedger::close() const {
  if (auto failure = suspected())
    return failure;
  for (const Nest& nest : nests_)
    for (const Document& document : nest)
      if (auto problem = document.problem())
        return problem;
  if (suite_)
    return fmt::format("test suite '{}' did not finish", *suite_);
  for (const auto& name : checks_->require)
    if (missing_.contains(name))
      return fmt::format("required check '{}' did not pass", name);
  return std::nullopt;
}

} // namespace bootfarm
