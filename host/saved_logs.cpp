#include "host/saved_logs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/console/byte_scan.hpp"

namespace bootfarm {
namespace {

using Visited = std::set<std::pair<dev_t, ino_t>>;

void gather_logs(const fs::path& path, Visited& visited, std::vector<fs::path>& files) {
  struct stat status{};
  // One that cannot be looked at is listed, so that reading it tells why.
  if (path != "-" && stat(path.c_str(), &status) == 0 &&
      !visited.emplace(status.st_dev, status.st_ino).second)
    return;
  if (!S_ISDIR(status.st_mode))
    return files.push_back(path);
  std::error_code unreadable;
  std::vector<fs::path> entries(fs::directory_iterator(path, unreadable), {});
  if (unreadable)
    throw InputError("cannot read " + path.string() + ": " + unreadable.message());
  std::ranges::sort(
      entries, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  for (const fs::path& entry : entries)
    if (!entry.filename().string().starts_with(".") && entry.extension() != ".toml" &&
        !fs::is_other(entry, unreadable))
      gather_logs(entry, visited, files);
}

} // namespace

std::vector<fs::path> list_logs(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  Visited visited;
  for (const fs::path& path : paths) {
    if (std::error_code unreadable; fs::is_directory(path, unreadable)) {
      std::vector<fs::path> own;
      Visited afresh;
      gather_logs(path, afresh, own);
      if (own.empty())
        throw InputError(path.string() + " holds no logs");
    }
    gather_logs(path, visited, files);
  }
  return files;
}

void read_saved_log(const fs::path& file, bool has_stages,
                    const std::function<void(std::string_view)>& take) {
  uint64_t size = 0;
  uint64_t controls = 0;
  // Text has few of these, even from a noisy line. Random bytes have one in ten.
  const auto is_odd = [](auto c) {
    return c > 0 && c < 0x20 && (c < 0x07 || c > 0x0f) && c != 0x1b;
  };
  bool has_letters = false;
  read_decompressed(file, [&](std::string_view bytes) {
    size += bytes.size();
    for (size_t at = find_byte(bytes, is_odd); at < bytes.size();
         at += 1 + find_byte(bytes.substr(at + 1), is_odd))
      ++controls;
    has_letters = has_letters || std::ranges::any_of(bytes, [](char c) { return c > ' '; });
    if (size > limits::mib && controls * 25 > size)
      throw InputError(
          file.string() +
          " is binary data, not a console log; give the text that the serial port printed");
    take(bytes);
  });
  if (!has_stages && (!has_letters || controls * 25 > size))
    throw InputError(file.string() + (size == 0 ? " is empty" : " is binary data") +
                     ", so there is nothing to judge; give the text that the serial port printed");
}

} // namespace bootfarm
