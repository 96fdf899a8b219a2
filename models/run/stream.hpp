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
    /// The source is QEMU, which reports each reset of the machine. A board reports only those
    /// that the farm brings about.
    resets_reported,
    reset,
    /// The farm asked the kernel for a SysRq; `data` is the key.
    sysrq,
    /// The child ended by itself. The first line of `data` says how, and the others are its last
    /// on standard error.
    exit,
    /// The farm ended the child.
    cut,
    /// The run ended for a reason that may be the host's; `data` says which.
    host_error,
    /// The host confirms a fault; `data` says which. Only the injector hears of it.
    notice,
    /// `data` says where each CPU is, a line each.
    cpus,
    /// The machine goes on from a checkpoint. The console that led there follows, at earlier times.
    restored,
    /// The farm itself was held up for the stamp's `lag`.
    held,
    /// As `exit`, for a child that died of a signal, or a QEMU that gave up.
    crash,
    /// As `host_error`, with proof that the guest is not the cause.
    host_fault,
    /// The same, by the word of a command.
    stand_fault,
    /// The machine has done a job that no console shows. The first line of `data` names a failure,
    /// or is empty, and the rest is the run's result.
    done,
    /// The clock that stamps a saved log was set, which hides how much time passed.
    clock_set,
    /// A probe has ended. `data` is its status or a dash, a blank, its name, and then its output
    /// from the next line on.
    probe,
    /// The run has its verdict, and goes on only for its last checks and for [collect].
    /// `data` is a `WrapUpOrder`.
    wrap_up,
    /// A board's port or one of its hooks has failed, so nothing after the last byte is known.
    stand_lost,
  };

  /// How an `exit` with status 0 is worded.
  static constexpr std::string_view clean_exit = "exited with status 0";

  Kind kind = Kind::bytes;
  Stamp stamp;
  std::string data;

  bool is_last() const {
    return kind == Kind::exit || kind == Kind::cut || kind == Kind::host_error ||
           kind == Kind::stand_lost || (kind >= Kind::crash && kind <= Kind::done);
  }
  bool operator==(const StreamItem&) const = default;
};

using Stream = std::vector<StreamItem>;

} // namespace bootfarm
