#include "host/machines/qemu/host_timed_qemu.hpp"

#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {

void HostTimedQemu::begin() {
  greet();
  if (setup_->checkpoint) {
    leave_memory_out();
    qmp_.require("migrate-incoming", {{"uri", setup_->checkpoint->state_uri}});
  }
  run_machine();
  HostTimedInstance::begin();
}

void HostTimedQemu::begin_again() {
  emit(Kind::reset, {});
  deliver();
  greet();
  run_machine();
  follow_console();
}

void HostTimedQemu::leave_memory_out() {
  qmp_.require("migrate-set-capabilities",
               {{"capabilities", {{{"capability", "x-ignore-shared"}, {"state", true}}}}});
}

void HostTimedQemu::obey(const Steering& steering, size_t credit) {
  Steering at_once = steering;
  if (held_keys_)
    *held_keys_ += std::exchange(at_once.keys, {});
  HostTimedInstance::obey(at_once, credit);
  if (sysrq_keys_.empty() && !steering.sysrq.empty()) {
    sysrq_keys_ = steering.sysrq;
    send_break();
  }
}

void HostTimedQemu::carry_out(Order order) {
  switch (order) {
    case Order::power_cycle:
      return cycle_power();
    case Order::cut_power:
      return qmp_.send("stop",
                       [this](const Json& /*done*/) { confirm(std::string(proof::power_cut)); });
    case Order::restart:
    case Order::reset:
      return qmp_.send("system_reset");
    case Order::freeze:
      return qmp_.send("stop",
                       [this](const Json& /*done*/) { confirm(std::string(proof::frozen)); });
    case Order::report_memory:
      return report_memory();
    case Order::locate_cpus:
      return qmp_.ask_monitor(registers_question, [this](const std::string& registers) {
        if (!is_ending())
          report(Kind::cpus, read_cpu_places(registers, *setup_->symbols));
      });
  }
}

void HostTimedQemu::emit(Kind kind, std::string data) {
  // The first byte may be read before QEMU's word that it has resumed.
  if (kind == Kind::bytes)
    on_resumed();
  HostTimedInstance::emit(kind, std::move(data));
}

void HostTimedQemu::on_resumed() {
  if (!setup_->checkpoint || std::exchange(is_restored_, true))
    return;
  HostTimedInstance::emit(Kind::restored, {});
  const Duration now = pending_.back().stamp.at;
  for (StreamItem item : setup_->checkpoint->console) {
    item.stamp.at += now;
    pending_.push_back(std::move(item));
  }
  deliver();
}

void HostTimedQemu::note_last_stage() {
  const auto threads = thread_times_of(pid_);
  // The guest has powered off already, and its CPUs' threads have taken their figures with them.
  if (threads.size() < 2)
    return;
  const ThreadTime& busiest = *std::ranges::max_element(threads, {}, &ThreadTime::running);
  conditions_.cpu_wait = busiest.waiting;
  // The guest waits for the main thread's work, such as QEMU's start. That thread's own waits
  // mostly overlap the guest's, so its work is taken to be held up at the guest's rate.
  if (&busiest != &threads.front())
    conditions_.cpu_wait += std::chrono::duration_cast<Duration>(
        busiest.waiting * (to_seconds(threads.front().running) / to_seconds(busiest.running)));
}

void HostTimedQemu::send_break() {
  if (sysrq_keys_.empty() || cut_at_ || held_keys_)
    return;
  // The kernel obeys whichever key follows the break, and the "o" of "root" would power it off.
  if (!has_taken_input())
    return after(sysrq_timer_, Clock::now() + 5ms, &HostTimedQemu::send_break);
  held_keys_.emplace();
  report(Kind::sysrq, sysrq_keys_.substr(0, 1));
  const auto send_key = [this](const Json& /*done*/) {
    send_input(sysrq_keys_.substr(0, 1) + std::exchange(held_keys_, std::nullopt).value_or(""));
    sysrq_keys_.erase(0, 1);
    // The UART holds one break at a time.
    after(sysrq_timer_, Clock::now() + 60ms, &HostTimedQemu::send_break);
  };
  qmp_.send("chardev-send-break", send_key, {{"id", "console"}});
}

void HostTimedQemu::conclude(StreamItem last) {
  HostTimedInstance::conclude(std::move(last));
  sysrq_timer_.cancel();
}

} // namespace bootfarm
