#include "host/machines/board/board_instance.hpp"

#include <sysexits.h>

#include <asio/post.hpp>

namespace bootfarm {
namespace {

// A board that has lost its power has nothing more to say by then.
constexpr Duration longest_afterglow = 5s;
constexpr Duration silence_interval = 20ms;

/// A hook that merely fails may have failed for the image, as a flash does for one that is too
/// large.
StreamItem::Kind end_of_failed_hook(std::optional<int> status, bool had_output) {
  using enum StreamItem::Kind;
  if (status == EX_TEMPFAIL)
    return stand_fault;
  return status && !had_output ? host_error : stand_lost;
}

} // namespace

BoardInstance::BoardInstance(std::shared_ptr<const PreparedBoard> board, Launch launch,
                             Machine::Sink sink)
    : SerialInstance(std::move(board), std::move(launch), std::move(sink)) {
  may_reset_ = prepared_->may_reset;
  launch_.environment.push_back("BOOTFARM_BOARD=" + board_.name);
}

void BoardInstance::launch() {
  asio::post(launch_.loop->io, [this, self = shared_from_this()] { take_stand(); });
}

void BoardInstance::take_stand() {
  try {
    if (!stand_.lock())
      return blame_stand("another bootfarm is using it");
  } catch (const HostError& error) {
    return blame_stand(error.what());
  }
  if (board_.link == Board::Link::port)
    if (const OpenedPort opened = open_serial_port(launch_.loop->io, *prepared_); opened.is_busy)
      return blame_stand(opened.problem);
  is_ours_ = true;
  const bool needs_flash =
      !board_.flash.empty() && (board_.reflash || stand_.image != prepared_->image);
  switch_off(needs_flash ? &BoardInstance::flash : &BoardInstance::rest);
}

void BoardInstance::run_hook(std::string_view name, const ProcessSpec& command, Step next) {
  const Duration deadline = is_flashing_ ? board_.flash_deadline : board_.hook_deadline;
  const bool switches_off = &command == &prepared_->power_off;
  has_tried_off_ = switches_off;
  stand_.off_since.reset();
  hook_ = BackgroundTool::start(
      *launch_.loop, {command.argv, command.folder, launch_.environment}, Attachment::detached,
      deadline, [=, this, self = shared_from_this()](const BackgroundTool::Result& result) {
        hook_.reset();
        const bool is_given_up = std::exchange(is_flashing_, false) && is_ending();
        if (const std::string why = hook_failure(name, result, deadline);
            !why.empty() && !is_given_up)
          blame_stand(why, end_of_failed_hook(result.status, had_output_));
        if (switches_off && result.status == 0)
          stand_.off_since = Clock::now();
        is_ending() ? finish() : (this->*next)();
      });
}

void BoardInstance::switch_off(Step next) {
  expect_port(false);
  stand_.off_since ? (this->*next)() : run_hook("power_off", prepared_->power_off, next);
}

void BoardInstance::flash() {
  stand_.image.clear();
  is_flashing_ = true;
  run_hook("flash", prepared_->flash, &BoardInstance::note_flashed);
}

void BoardInstance::note_flashed() {
  stand_.image = prepared_->image;
  // The hook may have left the board on.
  switch_off(&BoardInstance::rest);
}

/// The port is opened while the board is off, so that a change of its modem lines resets nothing,
/// and what it holds of an earlier boot can be told from the next.
void BoardInstance::rest() {
  open_port();
  await_silence();
}

void BoardInstance::await_silence() {
  if (is_ending())
    return;
  const auto rested = stand_.off_since.value_or(Clock::now()) + board_.off_time;
  const auto now = Clock::now();
  resting_since_ = resting_since_.value_or(std::max(now, rested));
  if (now >= rested && is_port_quiet()) {
    resting_since_.reset();
    is_starting_ = true;
    return run_hook("power_on", prepared_->power_on, &BoardInstance::begin_boot);
  }
  if (now > *resting_since_ + longest_afterglow && console_.is_open()) {
    stand_.off_since.reset();
    return blame_stand("it still talks after power_off; check that the hook switches this board");
  }
  after(rest_timer_, std::max(now + silence_interval, rested), &BoardInstance::await_silence);
}

bool BoardInstance::take_output(std::string_view bytes) {
  if (during_reset_) {
    during_reset_->append(
        bytes.substr(0, limits::mib - std::min(during_reset_->size(), limits::mib)));
    return false;
  }
  begin_boot();
  return has_begun_;
}

/// The time that a hook takes before it switches is not the board's.
void BoardInstance::begin_boot() {
  if (!std::exchange(is_starting_, false))
    return;
  expect_port(true);
  if (!has_begun_)
    return begin_at(Clock::now());
  if (cause_ == Order::reset)
    emit(Kind::notice, std::string(proof::reset));
  else
    emit(Kind::reset, {});
  deliver();
}

void BoardInstance::carry_out(Order order) {
  // A hook that is still under way would undo this one.
  if (hook_ || stand_.off_since) {
    held_order_ = order;
    return after(order_timer_, Clock::now() + silence_interval, &BoardInstance::retry_order);
  }
  cause_ = order;
  if (order == Order::cut_power)
    return switch_off(&BoardInstance::confirm_cut);
  if (order == Order::power_cycle || board_.reset.empty())
    return switch_off(&BoardInstance::rest);
  may_reset_ = is_starting_ = true;
  if (order == Order::restart)
    during_reset_.emplace();
  run_hook("reset", prepared_->reset, &BoardInstance::end_reset);
}

/// The old boot goes on talking until the hook acts, and the new may begin before the hook ends.
void BoardInstance::end_reset() {
  const std::string heard = std::exchange(during_reset_, std::nullopt).value_or("");
  begin_boot();
  const auto& marker = prepared_->first_marker;
  for (size_t start = 0, end = 0; marker && start < heard.size(); start = end + 1) {
    end = std::min(heard.find_first_of("\r\n", start), heard.size());
    if (marker->matches(valid_utf8(heard.substr(start, end - start))))
      return report(Kind::bytes, heard.substr(start));
  }
}

void BoardInstance::retry_order() {
  if (!is_ending())
    carry_out(held_order_);
}

void BoardInstance::confirm_cut() {
  report(Kind::notice, std::string(proof::power_cut));
}

void BoardInstance::end_machine(bool hurry) {
  if (!std::exchange(is_winding_down_, true) && !given_up_ && !hurry)
    if (const std::string trouble = port_trouble(); !trouble.empty())
      return blame_stand(trouble);
  // A power hook is left to end, so that it is known how the board stands.
  if (hook_ && is_flashing_)
    hook_->cancel();
  if (!hook_)
    asio::post(launch_.loop->io, [this, self = shared_from_this()] { finish(); });
}

void BoardInstance::finish() {
  if (finished_ || hook_)
    return;
  is_starting_ = false;
  rest_timer_.cancel();
  order_timer_.cancel();
  close_port();
  if (is_ours_ && !stand_.off_since && !has_tried_off_)
    return run_hook("power_off", prepared_->power_off, &BoardInstance::finish);
  end_stream({Kind::cut});
}

} // namespace bootfarm
