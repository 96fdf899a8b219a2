#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bootfarm {

using Words = std::vector<std::string>;

/// Invalid UTF-8 becomes U+FFFD.
std::string valid_utf8(std::string_view bytes);

/// Empty if it is not valid.
std::string from_utf16(const std::u16string& text);

/// Safe for a terminal: valid UTF-8 in which no control character but the newline is left.
std::string printable(std::string_view bytes);

/// At most `bytes` long, and cut between characters.
std::string_view clip(std::string_view text, size_t bytes);

/// The characters in valid UTF-8.
size_t width_of(std::string_view text);

/// By its byte order mark, for an error that names the cause.
inline bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string_view trim(std::string_view text);

inline std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}
std::string lower_case(std::string_view text);

/// One word for a POSIX shell, for commands that we show.
std::string shell_quote(std::string_view word);

/// The same, and never taken for a flag.
std::string shell_path(const std::string& path);

/// The same for a whole command.
std::string shell_line(const Words& words);

/// "after stage 'kernel'".
std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage);

/// The first lines of an excerpt, or its last.
std::vector<std::string_view> some_lines(std::string_view excerpt, size_t lines, bool from_start);

/// The same, indented.
std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start);

/// Rounded for people: "512 bytes", "4 KiB", "1.5 MiB".
std::string format_size(uint64_t bytes);

/// "1 run", "2 runs".
std::string count_of(uint64_t count, std::string_view noun);

} // namespace bootfarm
