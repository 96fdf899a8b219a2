#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bootfarm {

/// A line from QEMU's machine protocol, as far as it matters to a run.
struct QmpMessage {
  enum class Kind : uint8_t {
    other,
    /// The reply to the oldest command that has none yet.
    answer,
    /// The same, if the command failed; `text` says why.
    refusal,
    resumed,
    /// The machine reset, which under -no-reboot ends QEMU. With a proof if the farm asked for it.
    reset,
    /// It has been reset, and has not been ended for that.
    was_reset,
    /// The guest has asked for that.
    powered_off,
    /// The host hindered QEMU; `text` says how.
    host_fault,
    /// The same for a drive, unless a fault was injected there.
    disk_error,
    /// Somebody stopped it, perhaps for what the guest did.
    stopped,
  };

  Kind kind = Kind::other;
  std::string text;
};

QmpMessage read_qmp(std::string_view line);

} // namespace bootfarm
