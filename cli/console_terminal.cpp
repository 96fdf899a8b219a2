#include "cli/console_terminal.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "cli/terminal.hpp"
#include "host/files.hpp"

namespace bootfarm {
namespace {

constexpr char leave_key = '\x1d';
constexpr int poll_ms = 10;
// After the end of a piped input, the guest gets until this much silence to answer it.
constexpr int last_polls = 200;

} // namespace

ConsoleTerminal::ConsoleTerminal()
    : thread_([this](const std::stop_token& stop) { relay(stop); }) {}

bool ConsoleTerminal::finish() {
  thread_ = {};
  return was_connected_;
}

/// Editors need the escapes that move the cursor, and nothing needs those that carry a string to
/// the terminal, its title or its clipboard.
bool ConsoleTerminal::show_output() {
  std::string bytes = handover_->take_output();
  for (char& byte : bytes)
    if (std::exchange(after_escape_, byte == '\x1b') &&
        std::string_view("]PX^_k").find(byte) != std::string_view::npos)
      byte = '\x18';
  print(bytes);
  fflush(stdout);
  return !bytes.empty();
}

void ConsoleTerminal::relay(const std::stop_token& stop) {
  while (!stop.stop_requested() && !(was_connected_ = handover_->is_connected()))
    std::this_thread::sleep_for(std::chrono::milliseconds(poll_ms));
  if (!was_connected_)
    return;
  say("the run has its verdict, and its console is yours; Enter brings a prompt, and Ctrl-] "
      "leaves");
  termios before{};
  const bool is_terminal = tcgetattr(STDIN_FILENO, &before) == 0;
  termios raw = before;
  cfmakeraw(&raw);
  if (is_terminal)
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  const Fd keyboard(dup(STDIN_FILENO));
  pollfd input{keyboard.get(), POLLIN, 0};
  for (int silent = 0;
       !stop.stop_requested() && handover_->is_connected() && silent < last_polls;) {
    silent = show_output() || input.fd >= 0 ? 0 : silent + 1;
    if (poll(&input, 1, poll_ms) <= 0)
      continue;
    const auto keys = read_some(keyboard);
    if (!keys)
      input.fd = -1;
    else if (keys->find(leave_key) != std::string_view::npos)
      break;
    else
      handover_->type(std::string(*keys));
  }
  show_output();
  handover_->type(std::nullopt);
  if (is_terminal)
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
  print("\n");
}

} // namespace bootfarm
