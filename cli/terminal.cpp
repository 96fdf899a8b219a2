#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "models/text.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

// A terminal that has gone away is no reason to lose a campaign, so failures are not thrown.
void write_to(FILE* stream, std::string_view text) {
  // Nor is a reader of the messages that has gone away. One of the result still ends a pipeline.
  const auto before = stream == stderr ? std::signal(SIGPIPE, SIG_IGN) : SIG_IGN;
  std::fwrite(text.data(), 1, text.size(), stream);
  if (before != SIG_IGN)
    std::signal(SIGPIPE, before);
}

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

bool is_smart_terminal(int stream) {
  return isatty(stream) != 0 && variable("TERM") != "dumb";
}

size_t window_columns(int stream) {
  winsize size{};
  ioctl(stream, TIOCGWINSZ, &size);
  return size.ws_col > 1 ? size.ws_col : 80;
}

} // namespace

TerminalStyle output_style() {
  TerminalStyle style{parse_integer(variable("COLUMNS")),
                      is_smart_terminal(STDOUT_FILENO) && variable("NO_COLOR").empty()};
  if (!style.columns && isatty(STDOUT_FILENO) != 0)
    style.columns = window_columns(STDOUT_FILENO);
  return style;
}

void print(std::string_view result) {
  write_to(stdout, result);
}

void say(std::string_view message) {
  std::fflush(stdout);
  write_to(stderr, printable(message) + "\n");
}

ProgressDisplay::ProgressDisplay()
    : is_terminal_(is_smart_terminal(STDERR_FILENO)), due_(is_terminal_ ? 0s : 5s) {}

ProgressDisplay::~ProgressDisplay() {
  if (is_terminal_)
    write_to(stderr, clear_line);
}

std::optional<size_t> ProgressDisplay::columns() const {
  return is_terminal_ ? std::optional(window_columns(STDERR_FILENO)) : std::nullopt;
}

void ProgressDisplay::show(std::string_view line, Duration running) {
  write_to(stderr, is_terminal_ ? std::string(clear_line).append(line) : std::string(line) + "\n");
  // Ever more rarely in a pipe, so that a night's log stays short.
  due_ = running + (is_terminal_ ? 250ms : std::clamp<Duration>(running / 2, 10s, 5min));
}

} // namespace bootfarm
