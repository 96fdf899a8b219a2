#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

std::atomic<bool> stop_requested;

// A terminal that has gone away is no reason to lose a campaign, so failures are not thrown.
void write_to(FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

bool is_smart_terminal() {
  const char* name = secure_getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (name == nullptr || std::string_view(name) != "dumb");
}

} // namespace

void print(std::string_view result) {
  write_to(stdout, result);
}

void say(std::string_view message) {
  std::fflush(stdout);
  write_to(stderr, printable(message) + "\n");
}

ProgressDisplay::ProgressDisplay()
    : is_terminal_(is_smart_terminal()), due_(is_terminal_ ? 0s : 5s) {}

ProgressDisplay::~ProgressDisplay() {
  if (is_terminal_)
    write_to(stderr, clear_line);
}

std::optional<size_t> ProgressDisplay::columns() const {
  if (!is_terminal_)
    return std::nullopt;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 1 ? size.ws_col : 80;
}

void ProgressDisplay::show(std::string_view line, Duration running) {
  write_to(stderr, is_terminal_ ? std::string(clear_line).append(line) : std::string(line) + "\n");
  // Ever more rarely in a pipe, so that a night's log stays short.
  due_ = running + (is_terminal_ ? 250ms : std::clamp<Duration>(running / 2, 10s, 5min));
}

void catch_stop_signals() {
  const auto note = [](int /*signal*/) { stop_requested = true; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  // Under nohup a hang-up is meant to be ignored.
  if (std::signal(SIGHUP, note) == SIG_IGN)
    std::signal(SIGHUP, SIG_IGN);
  // Nor must a reader that has gone away, or a child that reads no input, end the farm.
  std::signal(SIGPIPE, SIG_IGN);
}

bool is_stop_requested() {
  return stop_requested;
}

} // namespace bootfarm
