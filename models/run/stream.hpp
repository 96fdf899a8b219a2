#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/time.hpp"

namespace bootfarm {

/// One step of a run, stamped at its source. Everything downstream is a function of the stream,
/// so a stored run can be judged again.
struct StreamItem {
  /// Stored with each console, so new kinds go at the end.
  enum class Kind : uint8_t {
    bytes,
    /// Time has come this far, and all bytes before it are in the stream.
    tick,
    /// The source is QEMU, which reports each reset of the machine.
    resets_reported,
    reset,
    /// The farm asked the kernel for a SysRq; `data` is the key.
    sysrq,
    /// The child ended by itself; `data` says how.
    exit,
    /// The farm ended the child.
    cut,
    /// The host ended the run; `data` says why.
    host_error,
    /// The host confirms a fault; `data` says which. Only the injector hears of it.
    notice,
    /// `data` says where each CPU is, a line each.
    cpus,
    /// The machine goes on from a checkpoint. The console that led there follows, at earlier times.
    restored,
  };

  Kind kind = Kind::bytes;
  Stamp stamp;
  std::string data;

  bool is_last() const {
    return kind == Kind::exit || kind == Kind::cut || kind == Kind::host_error;
  }
  bool operator==(const StreamItem&) const = default;
};

using Stream = std::vector<StreamItem>;

} // namespace bootfarm
