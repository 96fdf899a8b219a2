#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bootfarm {

/// The value of a QEMU option: "first,key=value,…", in which ",," stands for a comma.
class QemuOptions {
public:
  struct Entry {
    /// Empty for a bare word.
    std::string key;
    std::string value;
  };

  explicit QemuOptions(std::string_view text = {});

  std::optional<std::string> get(std::string_view key) const;
  /// The bare first word, or else the value of `key`.
  std::string head(std::string_view key) const;
  bool is_on(std::string_view key) const;
  QemuOptions& set(const std::string& key, std::string value);

  QemuOptions& erase(std::initializer_list<std::string_view> keys);
  std::vector<Entry>& entries() { return entries_; }
  /// With commas escaped, so that no value can turn into another option.
  std::string text() const;

private:
  std::vector<Entry> entries_;
};

/// QEMU takes "--name" as "-name".
std::string_view qemu_option_name(std::string_view word);

/// False for the options that stand alone.
bool takes_value(std::string_view option);

/// An option with its value, or a word that follows none.
struct QemuArgument {
  std::string option;
  std::optional<std::string> value;
};

std::vector<QemuArgument> qemu_arguments(const std::vector<std::string>& words);

} // namespace bootfarm
