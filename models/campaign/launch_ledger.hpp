#pragma once

#include <map>

#include "models/campaign/record.hpp"

namespace bootfarm {

/// Accounts for each launch that ends without a verdict because the farm or its host stopped it.
///
/// A stop cuts hangs more often than boots, so simply launching the run again would flatter the
/// image. A launch that was cut at some age is repeated until a repeat fails, or passes after
/// lasting at least as long: that one is a fair draw of what the cut launch would have done.
class LaunchLedger {
public:
  enum class Standing : uint8_t {
    counts,
    /// It passed sooner than the cut launch had, so the run has to be launched again.
    too_short,
    /// So did every repeat. It counts, and so does the cut launch, against an accept.
    counts_with_doubt,
  };

  void add(const LaunchRecord& launch);
  void add(const PulseRecord& pulse);
  Standing add(const RunRecord& record);
  /// The farm has ended, and what it had in flight was cut.
  void close();
  /// The verdict of a launch in flight may have been in a damaged stretch.
  void note_damage();

  bool has_open_launches() const { return !open_.empty(); }
  uint64_t launches_cut() const { return launches_cut_; }
  /// The launches that were in flight at a damaged stretch, and have no verdict after it.
  uint64_t launches_lost() const { return launches_lost_; }

private:
  struct Open {
    LaunchRecord launch;
    bool may_be_lost = false;
  };

  struct Cut {
    /// A kill's time is known only to lie between the last entry and the next that was due.
    Duration least_age{};
    Duration most_age{};
    /// A kill also cuts a child that is being cleaned up, and a stop does not.
    bool by_kill_only = true;
    unsigned repeats = 0;
  };

  void cut(uint64_t run, Duration least_age, Duration most_age, bool by_kill);
  void cut_by_kill(const Open& open);

  std::map<uint64_t, Open> open_;
  std::map<uint64_t, Cut> cuts_;
  Duration last_entry_{};
  Duration next_entry_{};
  uint64_t launches_cut_ = 0;
  uint64_t launches_lost_ = 0;
};

} // namespace bootfarm
