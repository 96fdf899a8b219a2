#pragma once

#include "host/machines/host_timed_instance.hpp"
#include "parsers/console/stamp_clock.hpp"
#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {

/// A QEMU that runs freely, and is timed by its kernel's stamps and by polling.
class PolledChild : public HostTimedChild {
public:
  using HostTimedChild::HostTimedChild;

private:
  void begin() override {
    HostTimedChild::begin();
    poll();
  }

  void poll() {
    if (Clock::now() - advanced_ > limits::guest_watchdog && !spec().debugged)
      return give_up("the guest's clock stood still for " +
                     format_duration(limits::guest_watchdog));
    // One question at a time, since a starved QEMU may take long to answer.
    if (!std::exchange(is_asking_, true))
      send_qmp(qmp_monitor_command(spec().time_question));
    after(tick_timer_, Clock::now() + 100ms, &PolledChild::poll);
  }

  void take_qmp(const QmpMessage& message) override {
    const auto time =
        message.kind == QmpMessage::Kind::answer ? read_machine_time(message.text) : std::nullopt;
    if (!time)
      return HostTimedChild::take_qmp(message);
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
