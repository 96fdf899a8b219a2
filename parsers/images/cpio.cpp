#include "parsers/images/cpio.hpp"

#include <sys/stat.h>

#include <charconv>
#include <deque>
#include <filesystem>
#include <utility>
#include <vector>

namespace bootfarm {

std::optional<std::string> resolve_links(
    const std::string& path,
    const std::function<std::optional<std::string>(const std::string&)>& read_link) {
  constexpr int most_links = 40;
  const std::filesystem::path whole(path);
  std::deque<std::filesystem::path> parts(whole.begin(), whole.end());
  std::filesystem::path reached = "/";
  for (int followed = 0; !parts.empty() && followed <= most_links;) {
    std::string next = (reached / parts.front()).lexically_normal();
    parts.pop_front();
    if (next.size() > 1 && next.ends_with('/'))
      next.pop_back();
    if (const auto link = read_link(next)) {
      const std::filesystem::path target(*link);
      parts.insert(parts.begin(), target.begin(), target.end());
      ++followed;
    } else {
      reached = next;
    }
  }
  return parts.empty() ? std::optional(reached.string()) : std::nullopt;
}

std::optional<std::string> FileTree::resolve(const std::string& path) const {
  const auto found = resolve_links(path, [&](const std::string& name) {
    return links.contains(name) ? std::optional(links.at(name)) : std::nullopt;
  });
  return found && files.contains(*found) ? found : std::nullopt;
}

// libarchive stops at the end of the first archive, and an initrd may have several.
std::string_view read_cpio(std::string_view bytes, FileTree& tree) {
  constexpr size_t header_bytes = 110;
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  // Of a file with several names, only the last has the content.
  std::map<size_t, std::vector<std::string>> names;
  while (true) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    if (bytes.size() < header_bytes || !bytes.starts_with("07070"))
      return bytes;
    const auto number = [&](size_t place) {
      size_t value = 0;
      std::from_chars(&bytes[6 + 8 * place], &bytes[13 + 8 * place] + 1, value, 16);
      return value;
    };
    const size_t start = padded(header_bytes + number(11));
    if (number(11) == 0 || start + number(6) > bytes.size())
      return {};
    const std::string name =
        (std::filesystem::path("/") / bytes.substr(header_bytes, number(11) - 1))
            .lexically_normal();
    const std::string_view content = bytes.substr(start, number(6));
    tree.links.erase(name);
    if (name == "/TRAILER!!!")
      names.clear();
    if (S_ISLNK(number(1)))
      tree.links[name] = content.substr(0, content.find('\0'));
    if (S_ISREG(number(1)))
      tree.files[name] = content;
    if (S_ISREG(number(1)) && number(4) > 1 && content.empty())
      names[number(0)].push_back(name);
    else if (S_ISREG(number(1)) && number(4) > 1)
      for (const std::string& other : std::exchange(names[number(0)], {}))
        tree.files[other] = content;
    bytes.remove_prefix(start + content.size());
  }
}

} // namespace bootfarm
