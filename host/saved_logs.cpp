#include "host/saved_logs.hpp"

#include <algorithm>
#include <cstring>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/console/byte_scan.hpp"
#include "parsers/console/saved_log.hpp"

namespace bootfarm {

std::vector<fs::path> list_logs(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code unreadable; !fs::is_directory(path, unreadable)) {
      files.push_back(path);
      continue;
    }
    std::vector<fs::path> found;
    for (fs::recursive_directory_iterator entry(path); entry != fs::recursive_directory_iterator();
         ++entry) {
      if (entry->path().filename().string().starts_with("."))
        entry.disable_recursion_pending();
      else if (entry->is_regular_file() && entry->path().extension() != ".toml")
        found.push_back(entry->path());
    }
    if (found.empty())
      throw InputError(path.string() + " holds no logs");
    std::sort(found.begin(), found.end(),
              [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

void read_saved_log(const fs::path& file, bool has_stages,
                    const std::function<void(const Stream&)>& take) {
  SavedLog log;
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
    take(log.feed(bytes));
  });
  if (!has_stages && (!has_letters || controls * 25 > size))
    throw InputError(file.string() + (size == 0 ? " is empty" : " is binary data") +
                     ", so there is nothing to judge; give the text that the serial port printed");
  take(log.finish());
}

} // namespace bootfarm
