#include "parsers/qemu/options.hpp"

#include <algorithm>
#include <set>

namespace bootfarm {

QemuOptions::QemuOptions(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    Entry entry;
    for (; i < text.size() && (text[i] != ',' || text.substr(i, 2) == ",,"); ++i) {
      if (text[i] == '=' && entry.key.empty())
        entry.key.swap(entry.value);
      else
        entry.value += text[i];
      i += text[i] == ',' ? 1 : 0;
    }
    entries_.push_back(std::move(entry));
  }
}

std::optional<std::string> QemuOptions::get(std::string_view key) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&](const Entry& entry) { return entry.key == key; });
  return found == entries_.rend() ? std::nullopt : std::optional(found->value);
}

std::string QemuOptions::head(std::string_view key) const {
  if (!entries_.empty() && entries_.front().key.empty())
    return entries_.front().value;
  return get(key).value_or("");
}

bool QemuOptions::is_on(std::string_view key) const {
  const auto bare = [&](const Entry& entry) { return entry.key.empty() && entry.value == key; };
  const auto value = get(key);
  return value ? value == "on" || value == "yes" || value == "true" || value == "y"
               : std::any_of(entries_.begin(), entries_.end(), bare);
}

QemuOptions& QemuOptions::set(const std::string& key, std::string value) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.key == key; });
  entries_.push_back({key, std::move(value)});
  return *this;
}

QemuOptions& QemuOptions::erase(std::initializer_list<std::string_view> keys) {
  std::erase_if(entries_,
                [&](const Entry& entry) { return std::ranges::count(keys, entry.key) > 0; });
  return *this;
}

std::string QemuOptions::text() const {
  std::string result;
  for (const auto& [key, value] : entries_) {
    result += result.empty() ? "" : ",";
    result += key.empty() ? "" : key + "=";
    for (const char c : value)
      result.append(c == ',' ? 2 : 1, c);
  }
  return result;
}

std::string_view qemu_option_name(std::string_view word) {
  return word.starts_with("--") ? word.substr(1) : word;
}

bool takes_value(std::string_view option) {
  static const std::set<std::string_view> switches{
      "-nographic",  "-nodefaults",  "-snapshot",    "-enable-kvm",  "-usb",
      "-s",          "-S",           "-daemonize",   "-semihosting", "-mem-prealloc",
      "-singlestep", "-full-screen", "-show-cursor", "-curses"};
  return !option.starts_with("-no-") && !switches.contains(option);
}

std::vector<QemuArgument> qemu_arguments(const std::vector<std::string>& words) {
  std::vector<QemuArgument> line;
  for (size_t i = 0; i < words.size(); ++i) {
    QemuArgument& argument =
        line.emplace_back(QemuArgument{std::string(qemu_option_name(words[i]))});
    if (argument.option.starts_with("-") && takes_value(argument.option) && i + 1 < words.size())
      argument.value = words[++i];
  }
  return line;
}

} // namespace bootfarm
