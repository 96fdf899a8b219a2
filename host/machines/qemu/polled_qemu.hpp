#pragma once

#include "host/machines/qemu/host_timed_qemu.hpp"
#include "parsers/console/stamp_clock.hpp"
#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {

/// A QEMU that runs freely, and is timed by its kernel's stamps and by polling.
class PolledQemu : public HostTimedQemu {
public:
  using HostTimedQemu::HostTimedQemu;

private:
  void begin() override {
    HostTimedQemu::begin();
    poll();
  }

  void poll() {
    if (Clock::now() - advanced_ > limits::guest_watchdog && !setup_->is_debugged())
      return give_up("the guest's clock stood still for " +
                     format_duration(limits::guest_watchdog));
    // One question at a time, since a starved QEMU may take long to answer.
    if (!std::exchange(is_asking_, true))
      qmp_.ask_monitor(setup_->target.arch->time_question,
                       [this](const std::string& answer) { take_reading(answer); });
    after(tick_timer_, Clock::now() + 100ms, &PolledQemu::poll);
  }

  void take_reading(const std::string& answer) {
    const auto time = read_machine_time(answer);
    if (!time || is_ending())
      return;
    is_asking_ = false;
    if (std::exchange(last_reading_, *time) != *time)
      advanced_ = Clock::now();
    read_console();
    clock_.add_reading(*time, pending_);
    deliver();
  }

  void emit(Kind kind, std::string data) override {
    if (kind == Kind::bytes)
      clock_.add_output(data, pending_);
    else
      pending_.push_back({kind, clock_.last_known(), std::move(data)});
  }

  void wake_at(Duration time) override { clock_.wake_at(time); }

  StampClock clock_;
  Duration last_reading_{};
  Clock::time_point advanced_ = Clock::now();
  bool is_asking_ = false;
};

} // namespace bootfarm
