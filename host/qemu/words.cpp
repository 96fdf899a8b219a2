#include "host/qemu/words.hpp"

#include <algorithm>

namespace bootfarm {

std::optional<std::string> QemuWords::get(std::string_view option) const {
  const auto found = std::find(words.rbegin() + 1, words.rend(), option);
  return found == words.rend() ? std::nullopt : std::optional(*found.base());
}

void QemuWords::set(std::string_view option, std::string value) {
  const auto found = std::find(words.rbegin() + 1, words.rend(), option);
  if (found == words.rend())
    words.insert(words.end(), {std::string(option), std::move(value)});
  else
    *found.base() = std::move(value);
}

std::vector<QemuWords::Drive> QemuWords::drives() const {
  std::vector<Drive> all;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view option = qemu_option_name(words[i - 1]);
    if (option.starts_with("-hd") || option == "-sd")
      all.push_back({i, words[i], true});
    else if (const auto file =
                 option == "-drive" ? QemuOptions(words[i]).get("file") : std::nullopt;
             file && !file->empty())
      all.push_back({i, *file});
  }
  return all;
}

} // namespace bootfarm
