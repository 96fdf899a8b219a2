#include "parsers/profile/document.hpp"

#include <sstream>

#include <fmt/format.h>
#include <filesystem>

#include "parsers/pattern.hpp"
#include "parsers/profile/inheritance.hpp"
#include "parsers/profile/table.hpp"
#include "parsers/qemu/options.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

/// Parses `text` as the value of "v", so that it carries `origin`. What is not TOML is a string.
toml::table parse_value(const std::string& text, const std::string& origin) {
  try {
    toml::table parsed = toml::parse("v = " + text, std::string(origin));
    // A date is no use to any key, and "a # b" or a second line would lose text.
    const toml::node& value = *parsed.get("v");
    const bool scalar = value.is_number() || value.is_boolean();
    if (parsed.size() == 1 && !value.is_date() && !value.is_time() && !value.is_date_time() &&
        !(scalar && text.find('#') != std::string::npos))
      return parsed;
  } catch (const toml::parse_error&) {
    // A string, then.
  }
  std::ostringstream quoted;
  quoted << toml::table{{"v", valid_utf8(text)}};
  return toml::parse(quoted.str(), std::string(origin));
}

/// Moves the value, since a copy would forget its origin.
toml::node& place_value(toml::table& table, const std::string& key, toml::table parsed) {
  parsed.get("v")->visit([&](auto& value) { table.insert_or_assign(key, std::move(value)); });
  return *table.get(key);
}

/// A table of a list, by its name or by its number from 0.
toml::node& element(toml::array& array, std::string_view selector, const std::string& origin) {
  std::vector<std::string_view> known;
  for (toml::node& node : array)
    if (const auto name = toml::node_view(node)["name"].value<std::string_view>()) {
      if (*name == selector)
        return node;
      known.push_back(*name);
    }
  if (const auto index = parse_integer(selector); index && *index < array.size())
    return array[*index];
  throw InputError(
      fmt::format("{}: there is no '{}' in that list; use a number from 0, or one of: {}", origin,
                  selector, fmt::join(known, ", ")));
}

void override_key(toml::table& document, const std::string& assignment) {
  static const Pattern form(R"((?s)^\s*([^=\s][^=]*?)\s*=(.*)$)");
  static const Pattern subscript(R"(\[([^\]]*)\])");
  const std::string origin = "--set " + assignment;
  const auto parts = form.groups(assignment);
  if (!parts.empty() &&
      std::cmp_greater_equal(
          std::ranges::count_if(parts[1], [](char c) { return c == '.' || c == '['; }),
          limits::key_parts))
    throw InputError(
        fmt::format("--set: a key has over {} parts; see docs/profile.md", limits::key_parts));
  if (parts.empty() || parts[1].ends_with('.'))
    throw InputError(origin + ": write KEY=VALUE, as in --set gate.p_min=0.995");
  // A reference guest has an initrd unless that key is empty.
  const bool takes_away = parts[2].empty() && parts[1] != "target.initrd";
  std::istringstream path(subscript.replace(std::string(parts[1]), R"(.\1)"));
  toml::node* node = &document;
  for (std::string key; std::getline(path, key, '.');) {
    toml::table* table = node->as_table();
    if (node->is_array() && !path.eof()) {
      node = &element(*node->as_array(), key, origin);
    } else if (table == nullptr) {
      throw InputError(origin +
                       ": that is no key of a table; a stage's is set as in "
                       "--set stage.ready.deadline=30s");
    } else if (takes_away && (path.eof() || !table->contains(key))) {
      table->erase(key);
      return;
    } else if (path.eof() || !table->contains(key)) {
      node =
          &place_value(*table, key, parse_value(path.eof() ? std::string(parts[2]) : "{}", origin));
    } else {
      node = table->get(key);
    }
  }
}

bool is_plain_path(const toml::node& word) {
  static const Pattern path(R"(^\$\{?BOOTFARM_OUTPUT\}?(?:/[\w./+-]*)?$)");
  return path.matches(word.value_or(std::string_view()));
}

/// Puts a build's folder in place of its variable, in every text of the target. A word of a command
/// may be a script for a shell, which finds the variable in its environment.
void fill_in_output(toml::node& node, const std::string& output, bool is_command = false) {
  static const Pattern variable(R"(\$\{BOOTFARM_OUTPUT\}|\$BOOTFARM_OUTPUT\b)");
  static const Pattern command_key("^(?:command|power_on|power_off|reset|flash)$");
  if (toml::table* table = node.as_table())
    for (auto&& [key, value] : *table)
      fill_in_output(value, output, command_key.matches(key.str()));
  if (toml::array* array = node.as_array())
    for (toml::node& value : *array)
      fill_in_output(value, output, is_command);
  if (auto* text = node.as_string(); text != nullptr && (!is_command || is_plain_path(node)))
    for (auto span = variable.find(text->get(), {0, text->get().size()}); span;
         span = variable.find(text->get(), {span->begin + output.size(), text->get().size()}))
      text->get().replace(span->begin, span->end - span->begin, output);
}

/// Adds a --fault as if it were a [[fault]] table.
void add_fault(toml::array& faults, const std::string& spec) {
  const std::string origin = "--fault " + spec;
  const size_t colon = std::min(spec.find(':'), spec.size());
  QemuOptions options(std::string_view(spec).substr(std::min(colon + 1, spec.size())));
  options.set("name", spec.substr(0, colon));
  toml::table holder = parse_value("{}", origin);
  toml::table& table = *holder.get_as<toml::table>("v");
  for (const auto& [key, value] : options.entries()) {
    if (key.empty())
      throw InputError(fmt::format(
          "{}: '{}' is no KEY=VALUE; write it as in panic:probability=0.02", origin, value));
    place_value(table, std::string(trim(key)), parse_value(value, origin));
  }
  faults.push_back(std::move(table));
}

} // namespace

toml::table parse_profile_file(const std::string& path, const std::string& text) {
  // toml++ limits the nesting of values, but recurses once for each part of a dotted key.
  static const Pattern deep_key(
      fmt::format(R"((?m)^[^=#\n]*?(?:\.[^=.#\n]*){{{}}})", limits::key_parts));
  if (deep_key.matches(text))
    throw InputError(
        fmt::format("{}: a key has over {} parts; is this a profile?", path, limits::key_parts));
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    const std::string_view problem = error.description();
    std::string_view remedy = "see docs/profile.md for the format";
    if (problem.find("escape") != std::string_view::npos)
      remedy = "write patterns and Windows paths in single quotes";
    else if (problem.find("utf-8") != std::string_view::npos)
      remedy = "save the file as UTF-8";
    else if (problem.find("redefine") == std::string_view::npos)
      remedy = R"(this is TOML: text and durations go in straight quotes, as in deadline = "10s")";
    throw InputError(
        fmt::format("{}:{}: {}; {}", path, error.source().begin.line, problem, remedy));
  }
}

std::string origin_of(const ProfileSource& source, const BaseProfile& base) {
  return std::filesystem::path(source.path).parent_path() / base.path;
}

std::string base_folder_of(const ProfileSource& source, const toml::node& node) {
  for (const BaseProfile& base : source.bases)
    if (node.source().path && *node.source().path == origin_of(source, base))
      return std::filesystem::path(base.path).parent_path();
  return {};
}

toml::table read_document(const ProfileSource& source) {
  std::optional<toml::table> merged;
  const auto lay_over = [&](toml::table layer) {
    if (const toml::node* extends = layer.get("extends"); extends != nullptr && !merged)
      Value(*extends, "extends").fail("the file that this names has not been read");
    layer.erase("extends");
    merged = merged ? extend_profile(std::move(*merged), std::move(layer)) : std::move(layer);
  };
  for (auto base = source.bases.rbegin(); base != source.bases.rend(); ++base)
    lay_over(parse_profile_file(origin_of(source, *base), base->text));
  lay_over(parse_profile_file(source.path, source.text));
  toml::table document = std::move(merged).value();
  for (const auto& assignment : source.overrides)
    override_key(document, assignment);
  if (toml::node* target = document.get("target"); target != nullptr && !source.output.empty())
    fill_in_output(*target, source.output);
  if (source.only_given_faults)
    document.erase("fault");
  for (const auto& spec : source.faults) {
    toml::array* faults = document.emplace<toml::array>("fault").first->second.as_array();
    if (faults == nullptr)
      throw InputError(source.path + ": write each fault under [[fault]], with two brackets");
    add_fault(*faults, spec);
  }
  return document;
}

} // namespace bootfarm
