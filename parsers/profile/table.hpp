#pragma once

#include <functional>

#include <toml++/toml.h>

#include "models/errors.hpp"
#include "models/names.hpp"
#include "models/text.hpp"
#include "models/time.hpp"
#include "parsers/suggestion.hpp"

namespace bootfarm {

/// One value of a profile. Each reader throws an InputError that says where and what to write.
class Value {
public:
  Value(const toml::node& node, std::string key) : node_(&node), key_(std::move(key)) {}

  /// "gateway.toml:14", or the --set that gave the value.
  std::string where() const;
  [[noreturn]] void fail(std::string_view problem) const;

  const toml::node& node() const { return *node_; }
  const std::string& key() const { return key_; }

  /// A list's elements. A lone value is a list of one.
  std::vector<Value> list() const;
  std::string text() const;
  std::vector<std::string> texts() const;
  /// For a program: a list, which no shell splits.
  std::vector<std::string> words() const;
  /// The same, with at least the program.
  std::vector<std::string> command() const;
  /// A table's values as they are written, each with its key.
  std::vector<Value> entries() const;
  /// A name that reports show.
  std::string label() const;
  std::string pattern() const;
  std::vector<std::string> patterns() const;
  bool flag() const;
  uint64_t integer(uint64_t least, uint64_t most) const;
  Duration duration() const;
  Duration positive_duration() const;
  uint64_t size(uint64_t default_unit) const;
  double share() const;
  double growth() const;
  /// The place in `valid`, in any letter case.
  size_t choice(const std::vector<std::string_view>& valid) const;

  size_t place_in(const std::vector<std::string>& valid) const {
    return choice({valid.begin(), valid.end()});
  }

  template <class Enum>
  Enum name() const {
    return static_cast<Enum>(choice({names<Enum>.begin(), names<Enum>.end()}));
  }

private:
  template <class Read>
  auto located(Read read) const;

  const toml::node* node_;
  std::string key_;
};

/// A table whose keys are all among `keys`.
class Table {
public:
  /// `title` is how messages name it, such as "[[stage]]".
  Table(const Value& value, std::string title, const std::vector<std::string_view>& keys);

  std::optional<Value> find(std::string_view key) const;
  /// `example` is a value to show if the key is missing.
  Value require(std::string_view key, std::string_view example) const;
  /// The elements of an optional list.
  std::vector<Value> list(std::string_view key) const;

  /// Sets `into` if the key is there.
  template <class Target, class Reader>
  void read(std::string_view key, Target& into, Reader reader) const {
    if (const auto value = find(key))
      into = std::invoke(reader, *value);
  }

  const Value& value() const { return value_; }

private:
  Value value_;
  std::string title_;
};

} // namespace bootfarm
