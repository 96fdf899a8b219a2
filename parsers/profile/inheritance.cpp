#include "parsers/profile/inheritance.hpp"

#include "parsers/profile/table.hpp"
#include "parsers/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace bootfarm {
namespace {

void merge_tables(toml::table& base, toml::table& over, std::string_view title);

std::string name_in(const toml::node& table) {
  return toml::node_view(table)["name"].value_or(std::string());
}

/// `remove = true`, which is taken out of the table.
bool take_removal(toml::node& node) {
  toml::table* table = node.as_table();
  const toml::node* remove = table != nullptr ? table->get("remove") : nullptr;
  if (remove == nullptr || remove->is_array())
    return false;
  const bool is_removed = Value(*remove, "remove").flag();
  table->erase("remove");
  return is_removed;
}

/// `remove = ["key"]`.
void remove_listed_keys(toml::table& base, toml::table& over) {
  const toml::node* listed = over.get("remove");
  for (const Value& key :
       listed != nullptr ? Value(*listed, "remove").list() : std::vector<Value>{})
    if (base.erase(key.text()) == 0)
      key.fail(fmt::format("the base has no '{}' here", key.text()));
  over.erase("remove");
}

/// A stage has one way to be reached and one thing to type, so a new one takes the old one's place.
void remove_alternatives(toml::table& base, const toml::table& over) {
  for (const Words& keys : {Words{"marker", "markers", "run"}, Words{"send", "send_env"}})
    if (std::ranges::any_of(keys, [&](const std::string& key) { return over.contains(key); }))
      for (const std::string& key : keys)
        base.erase(key);
}

toml::array::iterator require_named(toml::array& list, const Value& name, std::string_view title) {
  Words known;
  for (auto entry = list.begin(); entry != list.end(); ++entry)
    if (known.emplace_back(name_in(*entry)) == name.text())
      return entry;
  name.fail(fmt::format("the base has no {} '{}'; {}", title, name.text(),
                        suggest(name.text(), {known.begin(), known.end()})));
}

void merge_named_entry(toml::array& base, toml::table& entry, std::string_view title) {
  const toml::node* name = entry.get("name");
  if (name == nullptr)
    Value(entry, "").fail(fmt::format("[[{}]] has no 'name'; add one", title));
  if (take_removal(entry)) {
    base.erase(require_named(base, Value(*name, "name"), title));
    return;
  }
  toml::table after;
  if (toml::node* key = entry.get("after"); key != nullptr && title == "stage") {
    key->visit([&](auto& value) { after.insert("after", std::move(value)); });
    entry.erase("after");
  }
  auto place = std::find_if(base.begin(), base.end(),
                            [&](const toml::node& old) { return name_in(old) == name_in(entry); });
  toml::table merged;
  if (place != base.end() && place->is_table()) {
    merged = std::move(*place->as_table());
    place = base.erase(place);
    merge_tables(merged, entry, title);
  } else {
    merged = std::move(entry);
  }
  if (after.contains("after") && after["after"].value_or(std::string()) == name_in(merged))
    Value(*after.get("after"), "after").fail("a stage cannot come after itself; name another");
  if (const toml::node* earlier = after.get("after"))
    place = require_named(base, Value(*earlier, "after"), title) + 1;
  base.insert(place, std::move(merged));
}

void merge_named(toml::array& base, toml::array& over, std::string_view title) {
  std::set<std::string> taken;
  for (toml::node& entry : over) {
    if (!entry.is_table())
      Value(entry, std::string(title)).fail(fmt::format("write each under [[{}]]", title));
    if (const std::string name = name_in(entry); !taken.insert(name).second)
      Value(entry, "").fail(
          fmt::format("'{}' is the name of an earlier {} too; rename one", name, title));
    merge_named_entry(base, *entry.as_table(), title);
  }
}

void merge_tables(toml::table& base, toml::table& over, std::string_view title) {
  remove_listed_keys(base, over);
  if (title == "stage")
    remove_alternatives(base, over);
  for (auto&& [name, node] : over) {
    const std::string_view key = name.str();
    toml::array* list = node.is_array() && !node.as_array()->empty() ? node.as_array() : nullptr;
    const bool is_top = title.empty();
    if (list != nullptr && is_top && (key == "stage" || key == "measure" || key == "rule")) {
      toml::array* old = base.emplace<toml::array>(key).first->second.as_array();
      if (old == nullptr)
        Value(*base.get(key), std::string(key)).fail(fmt::format("write each under [[{}]]", key));
      merge_named(*old, *list, key);
    } else if (auto* old = base.get_as<toml::array>(key);
               old != nullptr && list != nullptr && (is_top || key == "durable")) {
      // Known bugs, faults and promises have no names, and add to the base's.
      for (toml::node& entry : *list)
        entry.visit([&](auto& value) { old->push_back(std::move(value)); });
    } else if (take_removal(node)) {
      if (base.erase(key) == 0)
        Value(node, std::string(key)).fail("the base has no such table to remove");
    } else if (auto* inner = base.get_as<toml::table>(key); inner != nullptr && node.is_table()) {
      merge_tables(*inner, *node.as_table(), key);
    } else {
      node.visit([&](auto& value) { base.insert_or_assign(key, std::move(value)); });
    }
  }
}

} // namespace

toml::table extend_profile(toml::table base, toml::table profile) {
  // A variant goes by its own name, or else by its file's.
  base.erase("name");
  merge_tables(base, profile, "");
  // Errors about the whole name the file that the user gave.
  profile.clear();
  for (auto&& [key, node] : base)
    node.visit([&, name = key.str()](auto& value) { profile.insert(name, std::move(value)); });
  return profile;
}

} // namespace bootfarm
