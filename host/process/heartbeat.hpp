#pragma once

#include <utility>

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include "models/time.hpp"

namespace bootfarm {

/// Notices when the event loop itself was held up, so that bytes which waited for it in a pipe are
/// not taken for late.
class Heartbeat {
public:
  using Clock = std::chrono::steady_clock;

  explicit Heartbeat(asio::io_context& io) : timer_(io) { beat(); }

  /// How much earlier than `now` what the loop finds may have happened. Zero while it keeps pace.
  Duration lag(Clock::time_point now) const {
    const Duration unwatched = now - before_last_;
    return unwatched > 3 * period ? unwatched : Duration{};
  }

  /// For how long in all the loop has been held up.
  Duration held(Clock::time_point now) const {
    return held_ + (now - last_ > 3 * period ? now - last_ - period : Duration{});
  }

private:
  static constexpr Duration period = 50ms;

  void beat() {
    // The loop has been round all its pipes since the beat before the last, not since the last.
    const auto now = Clock::now();
    held_ = held(now);
    before_last_ = std::exchange(last_, now);
    timer_.expires_after(period);
    timer_.async_wait([this](std::error_code cancelled) {
      if (!cancelled)
        beat();
    });
  }

  asio::steady_timer timer_;
  Clock::time_point last_ = Clock::now();
  Clock::time_point before_last_;
  Duration held_{};
};

} // namespace bootfarm
