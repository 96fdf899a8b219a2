#include "host/machines/board/serial_instance.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <fmt/core.h>

#include <asio/post.hpp>
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

// A port that comes with the power has to be caught before the boot loader's first words.
constexpr Duration port_interval = 5ms;
constexpr Duration server_interval = 100ms;
// Longer than a USB adapter or a server holds bytes back.
constexpr Duration port_quiet = 100ms;
constexpr Duration break_length = 100ms;
// A server may answer a break with one of its own length.
constexpr Duration after_break = 300ms;

} // namespace

void SerialInstance::open_port() {
  if (!std::exchange(wants_port_, true))
    try_port();
}

void SerialInstance::close_port() {
  wants_port_ = false;
  port_timer_.cancel();
  key_timer_.cancel();
  console_.close();
  input_.close();
}

void SerialInstance::expect_port(bool is_expected) {
  is_expected_ = is_expected;
  missed_since_ = is_expected && !has_heard_ ? std::optional(Clock::now()) : std::nullopt;
}

void SerialInstance::try_port() {
  if (!wants_port_)
    return;
  if (board_.link == Board::Link::port)
    return take_port(open_serial_port(launch_.loop->io, *prepared_));
  connect_to_server(launch_.loop->io, board_, [this, self = shared_from_this()](OpenedPort opened) {
    take_port(std::move(opened));
  });
}

void SerialInstance::take_port(OpenedPort opened) {
  if (!wants_port_)
    return;
  has_tried_ = true;
  if (opened.is_busy && !is_expected_)
    return blame_stand(opened.problem);
  if (!opened.file)
    return retry_port(std::move(opened.problem));
  last_news_ = Clock::now();
  problem_.clear();
  if (board_.link == Board::Link::port)
    missed_since_.reset();
  input_.open(Fd(fcntl(opened.file.get(), F_DUPFD_CLOEXEC, 0)));
  console_.open(std::move(opened.file));
  if (board_.link == Board::Link::telnet || board_.link == Board::Link::rfc2217) {
    telnet_.emplace(board_.link == Board::Link::rfc2217 ? std::optional(board_.baud)
                                                        : std::nullopt);
    send_input(telnet_->take_answers());
  }
  when(console_, readable, &SerialInstance::follow_console);
}

void SerialInstance::retry_port(std::string problem) {
  problem_ = std::move(problem);
  const auto now = Clock::now();
  if (is_expected_ &&
      now - missed_since_.emplace(missed_since_.value_or(now)) > board_.port_deadline)
    return blame_stand(problem_);
  after(port_timer_, now + (board_.link == Board::Link::port ? port_interval : server_interval),
        &SerialInstance::try_port);
}

std::string_view SerialInstance::receive() {
  // What ser2net says in place of the console, before it closes the line.
  static const Pattern refusal(
      R"(^\s*(Port(?:'s device)? already in use|Device open failure[^\r\n]*))");
  const bool was_open = console_.is_open();
  received_ = console_.read();
  if (telnet_) {
    received_ = telnet_->decode(received_);
    send_input(telnet_->take_answers());
  }
  // Any read may be the one that finds the end.
  if (was_open && !console_.is_open())
    asio::post(launch_.loop->io, [this, self = shared_from_this()] { on_console_end(); });
  if (received_.empty())
    return {};
  if (const auto refused = refusal.groups(received_);
      !has_heard_ && board_.link != Board::Link::port && !refused.empty()) {
    problem_ = fmt::format("{} says: {}", board_.serial, valid_utf8(refused[1]));
    return {};
  }
  last_news_ = Clock::now();
  if (!take_output(received_))
    return {};
  has_heard_ = true;
  missed_since_.reset();
  return received_;
}

void SerialInstance::on_console_end() {
  if (!wants_port_ || console_.is_open() || !input_.is_open())
    return;
  input_.close();
  const bool is_server = board_.link != Board::Link::port;
  const bool is_loss = std::exchange(has_heard_, false) && is_expected_ && !may_reset_;
  was_away_ = was_away_ || is_loss;
  const std::string problem = problem_.empty()
                                  ? board_.serial + (is_server ? " dropped the line" : " went away")
                                  : problem_;
  if (is_loss && is_server)
    return blame_stand(problem);
  retry_port(problem);
}

void SerialInstance::note_missed_deadline() {
  has_timed_out_ = true;
}

std::string SerialInstance::port_trouble() const {
  if (!is_expected_)
    return {};
  if (!console_.is_open() || !problem_.empty())
    return problem_.empty() ? board_.serial + " did not open" : problem_;
  if (telnet_ && !telnet_->controls_port() && !had_output_)
    return board_.serial + " does not speak RFC 2217; use telnet://";
  return was_away_ && has_timed_out_
             ? board_.serial + " went away for a while, and lost what the board said"
             : "";
}

bool SerialInstance::is_port_quiet() const {
  return has_tried_ && (!console_.is_open() || Clock::now() - last_news_ >= port_quiet);
}

void SerialInstance::blame_stand(const std::string& why, Kind kind) {
  if (!given_up_ || kind == Kind::stand_fault)
    give_up(fmt::format("board '{}': {}", board_.name, why), kind);
}

void SerialInstance::obey(const Steering& steering, size_t credit) {
  if (given_up_)
    return;
  HostTimedInstance::obey(steering, credit);
  // The injector asks again and again, and the kernel obeys whichever key follows a break.
  if (steering.sysrq.empty() || std::ranges::any_of(strokes_, [](const Keystroke& stroke) {
        return stroke.is_break.has_value();
      }))
    return;
  report(Kind::sysrq, steering.sysrq);
  for (const char key : steering.sysrq) {
    press({{}, true, break_length});
    press({{}, false, board_.link == Board::Link::telnet ? after_break : 10ms});
    press({{key}, {}, 20ms});
  }
}

void SerialInstance::type(std::string_view keys) {
  if (board_.key_delay == 0s && !keys.empty())
    return press({std::string(keys)});
  for (const char key : keys)
    press({{key}, {}, board_.key_delay});
}

void SerialInstance::press(Keystroke stroke) {
  if (strokes_.size() < limits::line_bytes / sizeof stroke)
    strokes_.push_back(std::move(stroke));
  if (!is_pausing_)
    press_next();
}

void SerialInstance::press_next() {
  for (is_pausing_ = false; !strokes_.empty() && !is_pausing_; strokes_.pop_front()) {
    const auto& [keys, is_break, pause] = strokes_.front();
    if (telnet_)
      send_input(is_break ? telnet_->break_signal(*is_break) : telnet_->encode(keys));
    else if (is_break)
      ioctl(input_.get(), *is_break ? TIOCSBRK : TIOCCBRK);
    else
      send_input(keys);
    is_pausing_ = pause > 0s;
    if (is_pausing_)
      after(key_timer_, Clock::now() + pause, &SerialInstance::press_next);
  }
}

} // namespace bootfarm
