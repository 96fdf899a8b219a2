#include "parsers/profile/table.hpp"

#include <fmt/format.h>

#include "models/limits.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

std::string place(const toml::source_region& source) {
  const std::string path = source.path ? *source.path : "--set";
  return path.starts_with("--") ? path : fmt::format("{}:{}", path, source.begin.line);
}

/// Text from a browser has no-break spaces and invisible characters, which no console would match.
/// Each may stand for itself, or for what it looks like.
std::string forgive_pasting(std::string_view pattern) {
  static const Pattern piece(
      R"((?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]|[^\x00-\x7f])");
  static const Pattern blank(R"(^[\x{a0}\x{2000}-\x{200a}\x{202f}]$)");
  static const Pattern invisible(R"(^[\x{ad}\x{200b}-\x{200f}\x{2060}\x{feff}]$)");
  std::string result;
  size_t done = 0;
  for (auto span = piece.find(pattern, {0, pattern.size()}); span;
       span = piece.find(pattern, {span->end, pattern.size()})) {
    const auto text = pattern.substr(span->begin, span->end - span->begin);
    if (!blank.matches(text) && !invisible.matches(text))
      continue;
    result += pattern.substr(done, span->begin - done);
    result += blank.matches(text) ? fmt::format("[ {}]", text) : fmt::format("(?:{}?)", text);
    done = span->end;
  }
  return result.append(pattern.substr(done));
}

} // namespace

std::string Value::where() const {
  return place(node_->source());
}

void Value::fail(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}{}{}", where(), key_, key_.empty() ? "" : ": ", problem));
}

template <class Read>
auto Value::located(Read read) const {
  const std::string typed = text();
  try {
    return read(typed);
  } catch (const InputError& error) {
    fail(error.what());
  }
}

std::vector<Value> Value::list() const {
  const toml::array* array = node_->as_array();
  if (array == nullptr)
    return {*this};
  std::vector<Value> values;
  for (const toml::node& element : *array)
    values.emplace_back(element, key_);
  return values;
}

std::string Value::text() const {
  if (const auto* string = node_->as_string()) {
    if (string->get().find('\0') != std::string::npos)
      fail("a NUL character cannot be passed on; remove it");
    return string->get();
  }
  if (const auto* integer = node_->as_integer())
    return std::to_string(integer->get());
  if (const auto* number = node_->as_floating_point())
    return fmt::format("{}", number->get());
  fail("this must be text in quotes");
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> result;
  for (const Value& value : list())
    result.push_back(value.text());
  return result;
}

std::vector<std::string> Value::words() const {
  if (!node_->is_array() && text().find(' ') != std::string::npos)
    fail(R"(no shell splits this text; write a list of words, as in ["first", "second"])");
  return texts();
}

std::vector<std::string> Value::command() const {
  auto all = words();
  if (all.empty() || all.front().empty())
    fail(R"(name a program and its words, as in ["./listen", "/dev/ttyUSB0"])");
  return all;
}

std::vector<Value> Value::entries() const {
  if (!node_->is_table())
    fail("give a table, with a name for each");
  std::vector<Value> all;
  for (const auto& [name, node] : *node_->as_table())
    all.emplace_back(node, std::string(name.str()));
  // toml++ sorts a table by key.
  std::stable_sort(all.begin(), all.end(), [](const Value& a, const Value& b) {
    return a.node().source().begin < b.node().source().begin;
  });
  return all;
}

std::string Value::label() const {
  std::string name = text();
  if (trim(name).empty() || name.size() > limits::name_bytes || printable(name) != name ||
      name.find('\n') != std::string::npos)
    fail(fmt::format("a name is one line of 1 to {} characters", limits::name_bytes));
  return name;
}

std::string Value::pattern() const {
  std::string source = text();
  if (source.find_first_of("\n\r\b") != std::string::npos)
    fail(
        "a pattern matches within one line, and this one holds a control character; write it in "
        "single quotes, and use $ for the line's end");
  source = forgive_pasting(source);
  std::optional<Pattern> compiled;
  try {
    compiled.emplace(source);
  } catch (const InputError& error) {
    fail(fmt::format("bad pattern ({}); the syntax is RE2's, and \\ makes a character literal",
                     error.what()));
  }
  if (compiled->matches("") && compiled->matches("\x01"))
    fail(fmt::format("'{}' matches every line; make it more specific", source));
  return source;
}

std::vector<std::string> Value::patterns() const {
  std::vector<std::string> result;
  for (const Value& value : list())
    result.push_back(value.pattern());
  return result;
}

bool Value::flag() const {
  if (const auto* boolean = node_->as_boolean())
    return boolean->get();
  const std::string word = node_->is_string() ? lower_case(text()) : "";
  if (word != "true" && word != "false")
    fail("this must be true or false");
  return word == "true";
}

uint64_t Value::integer(uint64_t least, uint64_t most) const {
  const auto number =
      node_->is_number() || node_->is_string() ? parse_integer(text()) : std::nullopt;
  if (!number || *number < least || *number > most)
    fail(fmt::format("this must be a whole number from {} to {}", least, most));
  return *number;
}

Duration Value::duration() const {
  return located(parse_duration);
}

Duration Value::positive_duration() const {
  const Duration result = duration();
  if (result == Duration{})
    fail(R"(nothing can meet a time of zero; give one such as "10s")");
  return result;
}

uint64_t Value::size(uint64_t default_unit) const {
  return located([&](std::string_view typed) { return parse_size(typed, default_unit); });
}

double Value::share() const {
  return located(parse_share);
}

double Value::growth() const {
  return located(parse_growth);
}

size_t Value::choice(const std::vector<std::string_view>& valid) const {
  const std::string typed = text();
  auto found = std::find(valid.begin(), valid.end(), typed);
  if (found == valid.end())
    found = std::find(valid.begin(), valid.end(), lower_case(trim(typed)));
  if (found == valid.end())
    fail(fmt::format("'{}' is unknown; use one of: {}", typed, fmt::join(valid, ", ")));
  return static_cast<size_t>(found - valid.begin());
}

Table::Table(const Value& value, std::string title, const std::vector<std::string_view>& keys)
    : value_(value), title_(std::move(title)) {
  const toml::table* table = value.node().as_table();
  if (table == nullptr)
    value.fail(fmt::format("this must be a table, written under {}", title_));
  for (const auto& [key, node] : *table)
    if (std::find(keys.begin(), keys.end(), key.str()) == keys.end())
      throw InputError(fmt::format("{}: unknown key '{}' in {}; {}", place(node.source()),
                                   key.str(), title_, suggest(key.str(), keys)));
}

std::optional<Value> Table::find(std::string_view key) const {
  const toml::node* node = value_.node().as_table()->get(key);
  return node == nullptr ? std::nullopt : std::optional(Value(*node, std::string(key)));
}

Value Table::require(std::string_view key, std::string_view example) const {
  auto value = find(key);
  if (!value)
    throw InputError(fmt::format("{}: {} has no '{}'; add a line such as {} = {}", value_.where(),
                                 title_, key, key, example));
  return std::move(*value);
}

std::vector<Value> Table::list(std::string_view key) const {
  const auto value = find(key);
  return value ? value->list() : std::vector<Value>{};
}

} // namespace bootfarm
