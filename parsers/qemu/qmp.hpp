#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/run/steering.hpp"

namespace bootfarm {

/// A line from QEMU's machine protocol, as far as it matters to a run.
struct QmpMessage {
  enum class Kind : uint8_t {
    other,
    break_sent,
    resumed,
    /// `text` is what the human monitor said.
    answer,
    /// QEMU confirms an injected fault; `text` is the proof.
    notice,
    /// The machine reset, which under -no-reboot ends QEMU. With a proof if the farm asked for it.
    reset,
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

/// QEMU sends no event before the first command, so the machine is started only after it.
constexpr std::string_view qmp_greeting = R"({"execute":"qmp_capabilities"})";
constexpr std::string_view qmp_start = R"({"execute":"cont"})";

constexpr std::string_view qmp_stop = R"({"execute":"stop"})";
constexpr std::string_view qmp_break =
    R"({"execute":"chardev-send-break","arguments":{"id":"console"},"id":"break"})";
std::string qmp_command(Order order);
/// Loads a checkpoint, whose memory QEMU has mapped already.
std::string qmp_restore(const std::string& uri);
std::string qmp_monitor_command(std::string_view line);

} // namespace bootfarm
