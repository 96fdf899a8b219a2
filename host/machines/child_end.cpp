#include "host/machines/child_end.hpp"

#include <sys/wait.h>
#include <sysexits.h>

#include <csignal>
#include <cstring>

#include <fmt/core.h>

#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view keeper_prefix = "bootfarm-keeper: ";

bool is_one_of(int number, std::initializer_list<int> numbers) {
  return std::ranges::count(numbers, number) > 0;
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

} // namespace

std::optional<std::string> find_host_fault(std::string_view qemu_messages) {
  static const Pattern failed(R"([^\n]*(?:error on host side|Could not update PFLASH)[^\n]*)");
  const auto found = failed.groups(qemu_messages);
  return found.empty() ? std::nullopt : std::optional(valid_utf8(found.front()));
}

bool ChildEnd::is_excused() const {
  return !is_qemu && WIFEXITED(status) &&
         (WEXITSTATUS(status) == EX_TEMPFAIL ||
          (WEXITSTATUS(status) == 127 && !had_output && messages.starts_with(keeper_prefix)));
}

StreamItem ChildEnd::last_item() const {
  using Kind = StreamItem::Kind;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  // A shell reports its child's death so.
  const bool has_crashed_child = is_one_of(code - 128, {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV});
  const std::string how =
      signal != 0 ? "was killed by " + signal_name(signal)
                  : fmt::format("exited with status {}{}", code,
                                has_crashed_child ? " (" + signal_name(code - 128) + ")" : "");
  const std::string said = valid_utf8(trim(messages));
  const std::string error = fmt::format("{} {}{}{}", is_qemu ? "QEMU" : "the command", how,
                                        said.empty() ? "" : ": ", said);
  if (is_excused())
    return code == EX_TEMPFAIL
               ? StreamItem{Kind::stand_fault, {}, error}
               : StreamItem{Kind::host_fault, {}, said.substr(keeper_prefix.size())};
  if (is_qemu && is_one_of(signal, {SIGXFSZ, SIGXCPU}))
    return {Kind::host_fault, {}, error};
  // QEMU catches SIGTERM and exits with 0, perhaps before QMP is up.
  const bool was_killed = is_one_of(signal, {SIGKILL, SIGTERM}) ||
                          (is_qemu && said.find("terminating on signal") != std::string::npos);
  // A firmware can lock its CPU up before it has printed a byte.
  const bool has_locked_up = status != 0 && said.find("qemu: fatal:") != std::string::npos;
  if (was_killed || (status != 0 && !had_output && !has_locked_up))
    return {Kind::host_error, {}, error};
  const bool has_crashed =
      signal != 0 || has_crashed_child || has_locked_up || (is_qemu && code != 0);
  return {has_crashed ? Kind::crash : Kind::exit, {}, said.empty() ? how : how + "\n" + said};
}

} // namespace bootfarm
