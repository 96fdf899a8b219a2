#pragma once

#include "models/campaign/manifest.hpp"
#include "models/run/crash_state.hpp"
#include "models/text.hpp"

namespace bootfarm {

/// Why a state was chosen.
enum class CutKind : uint8_t {
  promise,
  flush,
  small_write,
  lost_write,
  overtaking_write,
  torn_write,
  bulk,
  other,
};

template <>
inline constexpr auto names<CutKind> = spellings("promise", "flush", "small_write", "lost_write",
                                                 "overtaking_write", "torn_write", "bulk", "other");

/// One run's power cut.
struct Cut {
  CutKind kind = CutKind::other;
  /// From when `powercut.from` was awaited.
  Duration at{};
  /// A live cut has only its time.
  CrashState state;
};

/// How many of one kind's states have a cut that is equal to them.
struct Coverage {
  uint64_t covered = 0;
  uint64_t all = 0;
};

/// The cuts that are booted, and what they stand for.
struct CutChoice {
  /// In the order of the runs.
  std::vector<Cut> cuts;
  /// The distinct states, or else a number that they do not exceed.
  uint64_t states = 0;
  bool is_counted = false;
  /// By `CutKind`, without `other`.
  std::vector<Coverage> coverage;
};

/// A write that bears on a failure.
struct BlamedWrite {
  /// The `last` is on the disk, and so is the one that `mends` it in a later state.
  enum class Fate : uint8_t { lost, torn, last, mends };

  /// From 1, at `powercut.from`.
  uint64_t number = 0;
  Fate fate{};
  std::string disk;
  /// Such as "partition 2 (data, ext4)". Empty outside any partition or file system.
  std::string partition;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  /// The files and metadata that have sectors in it.
  Words owners;
};

template <>
inline constexpr auto names<BlamedWrite::Fate> = spellings("lost", "torn", "last", "mends");

/// The smallest state of one group of failures, and what it is made of.
struct CutFinding {
  /// The failed run that it was shrunk from.
  uint64_t run = 0;
  Cut cut;
  /// No smaller state is left to be tried.
  bool is_smallest = false;
  /// Where that state was booted: a folder within the campaign's, or else empty, and a run.
  std::string folder;
  uint64_t booted_as = 0;
  std::vector<BlamedWrite> writes;
  /// Those that differ from a sound state's, and then the metadata in `writes`.
  Words files;
  /// The stage that was awaited at the cut, and the last that the guest had printed.
  std::string stage;
  std::string console_line;
  /// Within the campaign's folder.
  Words kept_disks;
};

/// What a `powercut` was asked for, what it chose to boot, and what it found.
struct CutPlan {
  static constexpr int format = 2;

  CutMethod method = CutMethod::recorded;
  uint64_t most_cuts = 0;
  uint64_t seed = 0;
  Shard shard;
  bool keeps_disks = false;
  std::map<std::string, std::string> labels;

  bool tears_superblocks = false;
  /// Why the recorded run is of no use, if so. There are no cuts then.
  std::string obstacle;
  /// On that run's clock: when `powercut.from` was awaited, each promise, and its end.
  Duration begin{};
  std::vector<Duration> promised;
  Duration end{};
  CutChoice choice;
  std::vector<CutFinding> findings;
};

} // namespace bootfarm
