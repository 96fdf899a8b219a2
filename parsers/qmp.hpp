#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bootfarm {

/// A line from QEMU's machine protocol, as far as it matters to a run.
struct QmpMessage {
  enum class Kind : uint8_t {
    other,
    /// To a command with an id, which is `text`.
    reply,
    /// The machine reset, which under -no-reboot ends QEMU.
    reset,
    /// The host stopped or hindered QEMU; `text` says how.
    host_fault,
  };

  Kind kind = Kind::other;
  std::string text;
};

QmpMessage read_qmp(std::string_view line);

} // namespace bootfarm
