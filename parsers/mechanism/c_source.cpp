#include "parsers/mechanism/c_source.hpp"

#include "models/text.hpp"
#include "parsers/pattern.hpp"

#include <algorithm>

namespace bootfarm::mechanism {
namespace {

constexpr size_t deepest_statement = 500;

int nesting_of(std::string_view token) {
  return token == "(" || token == "[" || token == "{"   ? 1
         : token == ")" || token == "]" || token == "}" ? -1
                                                        : 0;
}

} // namespace

size_t closing_of(CSource::Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at)
    if (depth += nesting_of(tokens[at].text); depth <= 0)
      return at;
  return tokens.size();
}

std::vector<CSource::Tokens> split_at(CSource::Tokens tokens, std::string_view separator) {
  std::vector<CSource::Tokens> parts;
  size_t begin = 0;
  for (size_t at = 0; at < tokens.size(); at = closing_of(tokens, at) + 1)
    if (tokens[at].text == separator) {
      parts.push_back(tokens.subspan(begin, at - begin));
      begin = at + 1;
    }
  parts.push_back(tokens.subspan(begin));
  return parts;
}

CSource::CSource(std::string_view text) : text_(valid_utf8(without_bom(text))) {
  for (std::string_view rest = text_; !rest.empty();) {
    lines_.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()));
  }
  split_into_tokens();
  for (size_t at = 0; at < tokens_.size();)
    at = read_statement(at, 0);
  std::ranges::stable_sort(statements_, {}, &Statement::begin);
}

void CSource::split_into_tokens() {
  // Comments and the preprocessor's lines come first, and are left out.
  static const Pattern token(
      R"((?s)//[^\n]*|/\*.*?(?:\*/|$)|#(?:\\\r?\n|/\*.*?\*/|[^\n])*|"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?)"
      R"(|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|->|\+\+|--|&&|\|\||::|(?:<<|>>|[-+*/%&|^<>=!])=?|\S)");
  size_t line = 0;
  for (auto span = token.find(text_, {0, text_.size()}); span;
       span = token.find(text_, {span->end, text_.size()})) {
    const std::string_view text =
        std::string_view(text_).substr(span->begin, span->end - span->begin);
    while (line + 1 < lines_.size() && lines_[line + 1].data() <= text.data())
      ++line;
    if (!text.starts_with("//") && !text.starts_with("/*") && !text.starts_with('#'))
      tokens_.push_back({text,
                         {static_cast<uint32_t>(line + 1),
                          static_cast<uint32_t>(text.data() - lines_[line].data() + 1)}});
  }
}

size_t CSource::read_statement(size_t at, size_t depth) {
  if (at >= tokens_.size() || depth > deepest_statement)
    return at + 1;
  if (is(at, "{")) {
    for (++at; at < tokens_.size() && !is(at, "}");)
      at = read_statement(at, depth + 1);
    return at + 1;
  }
  if ((is(at, "if") || is(at, "while") || is(at, "for") || is(at, "switch")) && is(at + 1, "("))
    return read_test(at, depth);
  if (is(at, "do") || is(at, "else"))
    return read_statement(at + 1, depth + 1);
  if (is(at, "case"))
    while (at + 1 < tokens_.size() && !is(at + 1, ":"))
      ++at;
  if (is(at + 1, ":"))
    return at + 2;
  // A function's head, or a macro that stands for a loop's, is followed by its body.
  const size_t next = read_plain(at);
  return is(next, "{") && !is(next - 1, ";") ? read_statement(next, depth + 1) : next;
}

size_t CSource::read_test(size_t keyword, size_t depth) {
  using enum Statement::Kind;
  const size_t close = closing_of(tokens_, keyword + 1);
  if (close == tokens_.size())
    return close;
  const Tokens inside = Tokens(tokens_).subspan(keyword + 2, close - keyword - 2);
  if (const auto parts = split_at(inside, ";"); is(keyword, "for") && parts.size() == 3) {
    add_parts(keyword + 2, keyword + 2 + parts[0].size());
    add_parts(close - parts[2].size(), close);
    if (!parts[1].empty())
      statements_.push_back({test_of_loop, parts[1], parts[1].front().at, parts[1].back().at});
    return read_statement(close + 1, depth + 1);
  }
  const size_t own = statements_.size();
  statements_.push_back({is(keyword, "if")       ? test_of_if
                         : is(keyword, "switch") ? test_of_switch
                                                 : test_of_loop,
                         inside, tokens_[keyword].at, tokens_[close].at});
  const size_t next = read_statement(close + 1, depth + 1);
  statements_[own].body_end = tokens_[std::min(next, tokens_.size()) - 1].at;
  statements_[own].has_else = is(keyword, "if") && is(next, "else");
  return statements_[own].has_else ? read_statement(next + 1, depth + 1) : next;
}

size_t CSource::read_plain(size_t at) {
  const size_t begin = at;
  bool is_expression = is(at, "return");
  for (; at < tokens_.size() && !is(at, ";") && !is(at, "}"); at = closing_of(tokens_, at) + 1) {
    is_expression = is_expression || is(at, "=");
    if (is(at, "{") && !is_expression)
      return at;
  }
  at = std::min(at, tokens_.size());
  add_parts(begin, at);
  return is(at, "}") && at > begin ? at : at + 1;
}

void CSource::add_parts(size_t begin, size_t end) {
  for (const Tokens part : split_at(Tokens(tokens_).subspan(begin, end - begin), ","))
    if (!part.empty())
      statements_.push_back({Statement::Kind::plain, part, part.front().at, part.back().at});
}

const CSource::Statement* CSource::statement_at(Position at) const {
  auto after = std::ranges::upper_bound(statements_, at, {}, &Statement::begin);
  if (after != statements_.begin() && at <= after[-1].end)
    return &after[-1];
  return at.column == 0 && after != statements_.end() && after->begin.line == at.line ? &*after
                                                                                      : nullptr;
}

std::span<const CSource::Statement> CSource::neighbours_of(const Statement& statement) const {
  const auto place = static_cast<size_t>(&statement - statements_.data());
  return std::span(statements_)
      .first(std::min(place + 2, statements_.size()))
      .subspan(place - std::min<size_t>(place, 1));
}

std::string_view CSource::line(uint32_t number) const {
  return number >= 1 && number <= lines_.size() ? lines_[number - 1] : "";
}

} // namespace bootfarm::mechanism
