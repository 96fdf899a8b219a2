#pragma once

#include "models/powercut/recording.hpp"
#include "models/run/crash_state.hpp"

#include <functional>
#include <span>

namespace bootfarm {

/// Where the bytes of a recording come from. Each gives whole sectors.
struct SectorSource {
  /// By their place in the recording's data.
  std::function<std::string(uint64_t sector, uint64_t count)> data;
  /// What a disk held before the run.
  std::function<std::string(size_t disk, uint64_t sector, uint64_t count)> base;
};

/// The states that a cut can leave of one recording: which there are, and which of them are equal.
class CrashStates {
public:
  /// `recording` must outlive this. `source` is read once, here.
  CrashStates(const Recording& recording, const SectorSource& source);

  const Recording& recording() const { return *recording_; }

  /// The writes that a cut at this time may still lose, in order.
  std::vector<uint64_t> pending_at(Duration time) const;
  /// How many writes had been made before this time.
  uint64_t writes_before(Duration time) const;

  /// The state with its promises: all that the guest had made by the last cut that can leave it.
  /// `lost` is in order.
  CrashState make(uint64_t writes, std::span<const uint64_t> lost = {}, uint64_t torn_at = 0) const;

  /// A hash of what is on the disks, which equal states share.
  uint64_t content_of(const CrashState& state) const;

  /// The sectors of a write, from its first, that differ from what was there before.
  std::vector<uint64_t> changed_sectors(uint64_t write) const;
  /// Whether another write of the recording covers any of its sectors.
  bool is_rewritten(uint64_t write) const;

  /// Before equal ones are merged. It stops at `most_counted`.
  uint64_t count() const;
  /// Each of those `count()` states.
  void for_each(const std::function<void(CrashState)>& take) const;

  /// The largest number that every reader of JSON keeps.
  static constexpr uint64_t most_counted = uint64_t{1} << 53U;

private:
  /// One sector of one write. They are numbered through the whole recording.
  struct Slot {
    static constexpr uint32_t none = UINT32_MAX;
    /// What it adds to the hash of the disks.
    uint64_t change = 0;
    /// The slots that write the same sector just before and just after it.
    uint32_t previous = none;
    uint32_t next = none;
  };

  void read_slots(const SectorSource& source);

  const Recording* recording_;
  std::vector<Slot> slots_;
  /// These have one more entry than there are writes.
  std::vector<uint64_t> first_slot_{0};
  std::vector<uint64_t> content_before_{0};
  /// The earliest `safe_at` of a write and all after it.
  std::vector<Duration> first_safe_from_;
  /// The latest `safe_at` of a write and all before it.
  std::vector<Duration> last_safe_until_;
};

} // namespace bootfarm
