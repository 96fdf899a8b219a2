#include "host/machines/command/command_instance.hpp"

#include <sysexits.h>

#include <csignal>

namespace bootfarm {

Process CommandInstance::start_process() {
  command_.environment = launch_.environment;
  return spawn(command_, Attachment::kept);
}

void CommandInstance::carry_out(Order order) {
  if (order == Order::power_cycle) {
    restart_child();
    return end_child(false);
  }
  // The keeper stops the command.
  if (order == Order::freeze && !exited_ && kill(pid_, SIGUSR1) == 0)
    report(Kind::notice, std::string(proof::frozen));
}

void CommandInstance::begin_again() {
  is_told_to_end_ = false;
  emit(Kind::reset, {});
  deliver();
  follow_console();
}

void CommandInstance::end_child(bool /*hurry*/) {
  // A keeper is done long before, unless it is stuck itself.
  constexpr Duration keeper_patience = 10s;
  if (std::exchange(is_told_to_end_, true))
    return;
  kill(-pid_, SIGTERM);
  after(end_timer_, Clock::now() + keeper_patience,
        static_cast<void (CommandInstance::*)()>(&CommandInstance::kill_group));
}

StreamItem CommandInstance::last_item(const ChildEnd& end) {
  constexpr std::string_view keeper_prefix = "bootfarm-keeper: ";
  // A process that the keeper has reaped tells nothing of what a whole run takes.
  conditions_.peak_bytes = 0;
  if (end.code() == EX_TEMPFAIL)
    return end.as(Kind::stand_fault, "the command");
  if (end.code() == 127 && !end.had_output && end.messages.starts_with(keeper_prefix))
    return {Kind::host_fault, {}, valid_utf8(trim(end.messages.substr(keeper_prefix.size())))};
  return cut_at_ ? StreamItem{Kind::cut} : end.as(end.kind(), "the command");
}

} // namespace bootfarm
