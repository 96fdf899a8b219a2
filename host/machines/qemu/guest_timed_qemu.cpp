#include "host/machines/qemu/guest_timed_qemu.hpp"

#include <cstring>
#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {
namespace {

// Counted in rounds, so that a farm that was stopped for long does not blame its guests.
constexpr unsigned watchdog_rounds = 10;
constexpr Duration probed_step = 2ms;

std::string order_frame(clock_message message, std::string_view data = {}, Duration time = {}) {
  const clock_frame frame{time.count(), message, static_cast<uint32_t>(data.size())};
  return std::string(reinterpret_cast<const char*>(&frame), sizeof frame).append(data);
}

} // namespace

void GuestTimedQemu::begin() {
  greet();
  run_machine();
  when(console_, readable, &GuestTimedQemu::follow_console);
  if (!setup_->is_debugged())
    watch();
}

void GuestTimedQemu::begin_again() {
  powered_at_ = now_;
  frames_.clear();
  emit(Kind::reset);
  begin();
}

void GuestTimedQemu::take_report(Kind kind, std::string data) {
  if (kind != Kind::reset || !setup_->plans_resets)
    return report(kind, std::move(data));
  // The machine is halted, and the library has sent all of the boot that has ended.
  read_console();
  emit(kind);
}

void GuestTimedQemu::quit() {
  send_input(order_frame(clock_monitor, "quit") + order_frame(clock_resume));
}

void GuestTimedQemu::watch() {
  if (silent_rounds_++ == watchdog_rounds)
    return give_up("the guest's clock stood still for " + format_duration(limits::guest_watchdog));
  after(watchdog_, Clock::now() + limits::guest_watchdog / watchdog_rounds, &GuestTimedQemu::watch);
}

void GuestTimedQemu::obey(const Steering& steering, size_t /*credit*/) {
  std::string orders = steering.keys.empty() ? "" : order_frame(clock_keys, steering.keys);
  for (const Order order : steering.orders) {
    if (order == Order::report_memory)
      report_memory();
    else if (order == Order::power_cycle)
      return cycle_power();
    else if (order == Order::freeze || order == Order::cut_power)
      orders += order_frame(clock_freeze);
    else
      orders += order_frame(clock_monitor,
                            order == Order::locate_cpus ? registers_question : "system_reset");
    if (order == Order::freeze || order == Order::cut_power)
      frozen_as_ = order == Order::freeze ? proof::frozen : proof::power_cut;
  }
  if (!steering.sysrq.empty()) {
    emit(Kind::sysrq, steering.sysrq);
    orders += order_frame(clock_sysrq, steering.sysrq);
  }
  const Duration wake = steering.wrap_up.empty() ? steering.wake.value_or(Duration::max()) : now_;
  if (!is_probed())
    return send_input(orders + order_frame(clock_resume, {}, wake - powered_at_));
  // A probe lives in the host's time, and the guest must not time its connection out meanwhile.
  send_input(orders);
  after(pace_timer_, Clock::now() + probed_step, &GuestTimedQemu::take_probed_step);
}

void GuestTimedQemu::take_probed_step() {
  if (!is_ending())
    send_input(order_frame(clock_resume, {}, now_ + probed_step - powered_at_));
}

void GuestTimedQemu::hold() {
  send_input(order_frame(clock_monitor, "stop") + order_frame(clock_let_go) +
             order_frame(clock_resume));
}

void GuestTimedQemu::follow_console() {
  read_console();
  if (!console_.is_open())
    on_console_end();
  else if (!cut_at_)
    when(console_, readable, &GuestTimedQemu::follow_console);
}

size_t GuestTimedQemu::read_console() {
  const std::string_view bytes = cut_at_ ? std::string_view() : console_.read();
  std::string_view rest = frames_.append(bytes);
  for (clock_frame frame{}; rest.size() >= sizeof frame;) {
    std::memcpy(&frame, rest.data(), sizeof frame);
    if (frame.message > clock_ended || frame.size > limits::mib) {
      give_up("something else than QEMU wrote to its standard output");
      rest = {};
    } else if (rest.size() - sizeof frame < frame.size) {
      break;
    } else {
      take_frame(frame, rest.substr(sizeof frame, frame.size));
      rest.remove_prefix(sizeof frame + frame.size);
    }
  }
  frames_ = std::string(rest);
  return bytes.size();
}

void GuestTimedQemu::take_frame(const clock_frame& frame, std::string_view data) {
  now_ = powered_at_ + Duration(frame.time_ns);
  silent_rounds_ = 0;
  if (frame.message == clock_output) {
    had_output_ = true;
    emit(Kind::bytes, std::string(data));
  } else if (frame.message == clock_answer && !data.empty()) {
    emit(Kind::cpus, read_cpu_places(data, *setup_->symbols));
  } else if (frame.message == clock_frozen) {
    emit(Kind::notice, std::string(frozen_as_));
  } else if (frame.message == clock_waiting) {
    for (StreamItem& item : std::exchange(from_host_, {}))
      emit(item.kind, std::move(item.data));
    emit(Kind::tick);
    deliver(true);
  }
}

void GuestTimedQemu::conclude(StreamItem last) {
  from_host_.push_back(std::move(last));
  for (StreamItem& item : from_host_)
    emit(item.kind, std::move(item.data));
  watchdog_.cancel();
}

} // namespace bootfarm
