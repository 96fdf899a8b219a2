#pragma once

#include "models/campaign/tally.hpp"

namespace bootfarm {

/// What a report is about when it is given a shard.
enum class Scope : uint8_t {
  /// The shard's own runs, as the farm that made them reports.
  shard,
  /// The whole campaign, so the other shards are missed.
  campaign,
  /// The same, but the shards that are there may earn an accept by themselves.
  shards_at_hand,
};

/// Adds up the evidence of campaigns of one experiment, and of their shards.
class Merge {
public:
  Merge(const Gate& gate, Scope scope);

  /// Each part once, with a tally from `tally_for_merge`.
  void add(const Manifest& manifest, const Tally& tally);

  Evidence evidence() const;
  const Counts& everything() const { return sum_.seen; }
  /// Only one campaign or its shards can have a fixed length.
  bool has_fixed_length() const;
  std::vector<uint64_t> missing_shards() const;
  /// The parts that are not complete, by the order in which they were added.
  const std::vector<size_t>& unfinished() const { return unfinished_; }
  /// The share of -n or --for that is done.
  double progress() const;
  std::optional<uint64_t> planned_runs() const;

private:
  struct Campaign {
    Plan plan;
    std::set<uint64_t> shards;
  };

  Scope scope_;
  /// By seed.
  std::map<uint64_t, Campaign> campaigns_;
  Evidence sum_;
  std::vector<size_t> unfinished_;
  size_t parts_ = 0;
  double progress_ = 0;
};

/// An empty tally for one of the parts. It holds young runs back, unless the part is alone.
Tally tally_for_merge(const Gate& gate, const std::vector<Manifest>& parts, size_t part);

/// The profiles or scenarios that these campaigns were started beside, and that are not among them.
/// Each comes as the manifest of one that is, under the missing one's name.
std::vector<Manifest> missing_parts(const std::vector<Manifest>& present);

/// Why two parts cannot be merged, if so.
std::optional<std::string> obstacle_to_merging(const Manifest& earlier, const Manifest& next);

} // namespace bootfarm
