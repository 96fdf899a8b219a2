#include "parsers/mechanism/site_check.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace bootfarm::mechanism {
namespace {

using Tokens = CSource::Tokens;
using Statement = CSource::Statement;

bool is_among(std::string_view token, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, token) != choices.end();
}

bool is_identifier(std::string_view token) {
  return std::isalpha(static_cast<unsigned char>(token.front())) != 0 || token.front() == '_';
}

/// By custom, a macro or a constant.
bool is_in_capitals(std::string_view name) {
  return std::ranges::none_of(name, [](unsigned char c) { return std::islower(c) != 0; });
}

/// The places of the opening parentheses of calls. What a macro does, the source does not show.
std::vector<size_t> calls_in(Tokens tokens) {
  std::vector<size_t> calls;
  for (size_t at = 1; at < tokens.size(); ++at)
    if (const auto before = tokens[at - 1].text; tokens[at].text == "(" && is_identifier(before) &&
                                                 !is_in_capitals(before) &&
                                                 !is_among(before, {"sizeof", "return", "assert"}))
      calls.push_back(at);
  return calls;
}

bool is_constant_expression(Tokens tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at].text;
    if (token == "sizeof")
      at = closing_of(tokens, at + 1);
    else if (is_identifier(token) && !is_among(token, {"true", "false", "nullptr"}) &&
             (!is_in_capitals(token) || token.size() == 1 ||
              (at + 1 < tokens.size() && is_among(tokens[at + 1].text, {"(", "[", ".", "->"}))))
      return false;
  }
  return true;
}

/// Whether the assignment at this position, or else each of the statement's, is of a constant or
/// not as asked.
bool assigns(const Statement& statement, CSource::Position position,
             std::optional<bool> a_constant) {
  const Tokens tokens = statement.tokens;
  std::vector<bool> constants;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at].text;
    if (!is_among(token, {"++", "--"}) &&
        (!token.ends_with('=') || is_among(token, {"==", "!=", "<=", ">="})))
      continue;
    const bool is_constant = token == "=" && is_constant_expression(tokens.subspan(at + 1));
    if (tokens[at].at == position)
      return a_constant.value_or(is_constant) == is_constant;
    constants.push_back(is_constant);
  }
  return !constants.empty() && (!a_constant || std::ranges::count(constants, !*a_constant) == 0);
}

/// Whether the statement is a call and nothing else, and the position is not that of one within it.
bool is_lone_call(const Statement& statement, CSource::Position position) {
  Tokens tokens = statement.tokens;
  if (tokens.size() > 3 && tokens[0].text == "(" && tokens[1].text == "void")
    tokens = tokens.subspan(3);
  const auto calls = calls_in(tokens);
  if (statement.kind != Statement::Kind::plain || calls.empty() ||
      closing_of(tokens, calls.front()) + 1 != tokens.size())
    return false;
  for (size_t at = 0; at < calls.front(); ++at)
    if (at % 2 == 0 ? !is_identifier(tokens[at].text)
                    : !is_among(tokens[at].text, {".", "->", "::"}))
      return false;
  return position.column == 0 ? calls.size() == 1 : position <= tokens[calls.front()].at;
}

bool has_argument_with(
    const Statement& statement,
    const std::function<bool(std::string_view before, std::string_view token)>& is_wanted) {
  for (const size_t open : calls_in(statement.tokens))
    for (size_t at = open + 1, close = closing_of(statement.tokens, open); at < close; ++at)
      if (is_wanted(statement.tokens[at - 1].text, statement.tokens[at].text))
        return true;
  return false;
}

bool is_arithmetic_operator(std::string_view before, std::string_view token) {
  const bool follows_operand = std::isalnum(static_cast<unsigned char>(before.back())) != 0 ||
                               before == "]" || before == ")";
  return follows_operand && is_among(token, {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"});
}

struct Clause {
  Tokens tokens;
  std::string_view joint;
};

void add_clauses(Tokens tokens, std::string_view parent, std::vector<Clause>& clauses,
                 size_t depth = 0) {
  constexpr size_t deepest = 50;
  for (const std::string_view joint : {"||", "&&"})
    if (const auto parts = split_at(tokens, joint); parts.size() > 1) {
      for (const Tokens part : parts)
        add_clauses(part, joint, clauses, depth + 1);
      return;
    }
  const size_t open = !tokens.empty() && tokens.front().text == "!" ? 1 : 0;
  const size_t before = clauses.size();
  if (depth < deepest && tokens.size() > open + 2 && tokens[open].text == "(" &&
      closing_of(tokens, open) + 1 == tokens.size())
    add_clauses(tokens.subspan(open + 1, tokens.size() - open - 2), parent, clauses, depth + 1);
  if (clauses.size() <= before + 1) {
    clauses.resize(before);
    clauses.push_back({tokens, parent});
  }
}

std::vector<Clause> clauses_of(const Statement& statement) {
  Tokens test = split_at(split_at(statement.tokens, "=").back(), "?").front();
  if (!test.empty() && test.front().text == "return")
    test = test.subspan(1);
  std::vector<Clause> clauses;
  add_clauses(test, "", clauses);
  // Within a call or a macro such as unlikely(), the branches are not known.
  const auto has_branches = [](const Clause& clause) {
    return std::ranges::any_of(clause.tokens, [](const CSource::Token& token) {
      return is_among(token.text, {"&&", "||", "?"});
    });
  };
  return std::ranges::any_of(clauses, has_branches) ? std::vector<Clause>{} : clauses;
}

class SiteCheck {
public:
  SiteCheck(const CSource& source, const PositionOf& position_of)
      : source_(&source), position_of_(&position_of) {}

  bool confirm(Site& site) const {
    using enum Operator;
    const Statement* statement =
        statement_of(site.shape.branches.empty() ? site.address() : site.shape.branches.front());
    if (statement == nullptr || statement->kind == Statement::Kind::test_of_switch)
      return false;
    const CSource::Position position = (*position_of_)(site.address()).value_or(statement->begin);
    switch (site.kind) {
      case omviv:
      case omvav:
      case owvav:
        return assigns(*statement, position, true);
      case omvae:
        return assigns(*statement, position, false);
      case omfc:
        return is_lone_call(*statement, position);
      case owpfv:
        return has_argument_with(*statement,
                                 [](auto /*before*/, auto token) { return is_identifier(token); });
      case owaep:
        return has_argument_with(*statement, is_arithmetic_operator);
      case omlpa:
        return statement_of(site.patches.back().address) == statement + 1 &&
               is_whole_statement(site.address()) &&
               is_whole_statement(site.patches.back().address);
      case omlac:
      case omloc:
        return confirm_clause(site, *statement);
      case omia:
      case omifs:
      case omieb:
        return confirm_if(site, *statement);
    }
    return false;
  }

private:
  const Statement* statement_of(uint64_t address) const {
    const auto position = (*position_of_)(address);
    return position ? source_->statement_at(*position) : nullptr;
  }

  bool is_whole_statement(uint64_t address) const {
    const Statement& statement = *statement_of(address);
    const CSource::Position position = (*position_of_)(address).value();
    return statement.kind == Statement::Kind::plain &&
           (is_lone_call(statement, position) || assigns(statement, position, {}));
  }

  /// Whether each clause of the statement has one branch, and the site has just those.
  bool has_its_branches(const Site& site, const Statement& statement) const {
    return clauses_of(statement).size() == site.shape.branches.size() &&
           std::ranges::all_of(site.shape.branches,
                               [&](uint64_t branch) { return statement_of(branch) == &statement; });
  }

  bool confirm_clause(Site& site, const Statement& statement) const {
    if (!has_its_branches(site, statement))
      return false;
    const auto [tokens, joint] = clauses_of(statement).at(site.shape.clause);
    const Operator kind = joint == "&&" ? Operator::omlac : Operator::omloc;
    // A compiler may turn a test round. The first of two clauses is still the first.
    if (tokens.empty() || (kind != site.kind && site.shape.branches.size() > 2))
      return false;
    site.kind = kind;
    const std::string_view text(tokens.front().text.data(),
                                tokens.back().text.data() + tokens.back().text.size());
    site.clause = clip(text.substr(0, text.find('\n')), limits::name_bytes);
    return true;
  }

  bool confirm_if(Site& site, const Statement& statement) const {
    bool has_body = false;
    for (const uint64_t address : site.shape.body) {
      const auto position = (*position_of_)(address);
      if (!position || position->line < statement.begin.line || *position > statement.body_end)
        return false;
      has_body = has_body || *position > statement.end || position->column == 0;
    }
    if (statement.kind != Statement::Kind::test_of_if || !has_body ||
        !has_its_branches(site, statement))
      return false;
    // A body that ends in a `break` or a `return` looks like one with an `else`.
    if (site.kind != Operator::omia)
      site.kind = statement.has_else ? Operator::omieb : Operator::omifs;
    return site.kind != Operator::omia || !statement.has_else;
  }

  const CSource* source_;
  const PositionOf* position_of_;
};

} // namespace

void doubt_merged_stores(std::span<Site> sites,
                         const std::function<const Statement*(const Site&)>& statement_of,
                         const CSource& source) {
  std::set<const Statement*> stored;
  for (const Site& site : sites)
    if (site.kind <= Operator::owvav)
      stored.insert(statement_of(site));
  for (Site& site : sites)
    if (const Statement* own = statement_of(site);
        own != nullptr && (site.kind <= Operator::owvav || site.kind == Operator::omlpa))
      for (const Statement& other : source.neighbours_of(*own))
        if (other.kind == Statement::Kind::plain && !stored.contains(&other) &&
            other.tokens.size() > 3 && other.tokens[0].text == own->tokens[0].text &&
            is_among(other.tokens[1].text, {"->", ".", "["}) && assigns(other, {}, {}))
          site.is_sure = false;
}

bool confirm_site(Site& site, const CSource& source, const PositionOf& position_of) {
  return site.is_sure = SiteCheck(source, position_of).confirm(site);
}

} // namespace bootfarm::mechanism
