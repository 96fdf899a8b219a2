#include "host/machines/child_end.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

/// A shell reports its child's death by this exit status.
bool tells_of_crash(int code) {
  return std::ranges::count(std::array{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV}, code - 128) > 0;
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

} // namespace

StreamItem::Kind ChildEnd::kind() const {
  using enum StreamItem::Kind;
  if (signal() == SIGKILL || signal() == SIGTERM)
    return host_error;
  // A firmware can lock its CPU up before it has printed a byte, also in a QEMU that a script
  // starts.
  if (status != 0 && messages.find("qemu: fatal:") != std::string_view::npos)
    return crash;
  if (status != 0 && !had_output)
    return host_error;
  return signal() != 0 || tells_of_crash(code()) ? crash : exit;
}

StreamItem ChildEnd::as(StreamItem::Kind kind, std::string_view name) const {
  const std::string how =
      signal() != 0
          ? "was killed by " + signal_name(signal())
          : fmt::format("exited with status {}{}", code(),
                        tells_of_crash(code()) ? " (" + signal_name(code() - 128) + ")" : "");
  const std::string said = valid_utf8(trim(messages));
  if (kind == StreamItem::Kind::exit || kind == StreamItem::Kind::crash)
    return {kind, {}, said.empty() ? how : how + "\n" + said};
  return {kind, {}, fmt::format("{} {}{}{}", name, how, said.empty() ? "" : ": ", said)};
}

} // namespace bootfarm
