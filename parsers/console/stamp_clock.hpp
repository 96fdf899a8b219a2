#pragma once

#include <optional>
#include <string>
#include "models/run/stream.hpp"

namespace bootfarm {

/// A run's time where QEMU will not tell it: the kernel's stamps, and between them what polling a
/// clock of the machine shows. It never runs ahead of the guest.
class StampClock {
public:
  void add_output(std::string_view bytes, Stream& stream);
  void wake_at(Duration time) { wake_ = time; }
  /// Adds a tick if the guest has surely passed the time that was asked for.
  void add_reading(Duration machine_time, Stream& stream);
  /// For whatever has no time of its own.
  Stamp last_known() const { return {now_, {}, false}; }

private:
  std::string line_start_;
  Duration now_{};
  Duration last_stamp_{};
  /// The first reading since that.
  std::optional<Duration> base_;
  std::optional<Duration> wake_;
  bool has_unstamped_ = false;
  std::optional<Duration> after_unstamped_;
};

} // namespace bootfarm
