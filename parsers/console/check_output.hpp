#pragma once

#include <deque>

#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {

/// What a shell check printed, without the echo of the line that ran it.
class CheckOutput {
public:
  void add(std::string_view line) {
    // A terminal may wrap the echo anywhere, and the status in it is still the shell's variable.
    constexpr std::string_view echo_end = ":$?:";
    for (const char c : line)
      if (c != ' ')
        tail_ += c;
    const bool ends_echo = tail_.find(echo_end) != std::string::npos;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), echo_end.size() - 1));
    if (ends_echo)
      lines_.clear();
    else if (!trim(line).empty())
      lines_.emplace_back(clip(trim(line), limits::signature_bytes));
    if (lines_.size() >= limits::excerpt_lines)
      lines_.pop_front();
  }

  std::string_view last_line() const { return lines_.empty() ? std::string_view() : lines_.back(); }

  std::string excerpt(std::string_view command) const {
    std::string text = "$ " + std::string(clip(command, limits::signature_bytes)) + "\n";
    for (const std::string& line : lines_)
      text.append(line).append("\n");
    return text;
  }

private:
  std::deque<std::string> lines_;
  std::string tail_;
};

} // namespace bootfarm
