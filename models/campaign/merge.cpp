#include "models/campaign/merge.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

double progress_of(const Plan& plan, const Tally& tally) {
  if (tally.complete())
    return 1;
  const double by_runs = plan.runs ? static_cast<double>(tally.progress().size()) /
                                         static_cast<double>(*plan.own_runs())
                                   : 0;
  const double by_time =
      plan.duration ? to_seconds(tally.elapsed()) / to_seconds(*plan.duration) : 0;
  return std::min(std::max(by_runs, by_time), 1.0);
}

} // namespace

Merge::Merge(const Gate& gate, Scope scope) : scope_(scope), sum_{Counts(gate), Counts(gate)} {}

void Merge::add(const Manifest& manifest, const Tally& tally) {
  campaigns_.try_emplace(manifest.seed, Campaign{manifest.plan})
      .first->second.shards.insert(manifest.plan.shard.index);
  const Evidence part = tally.evidence();
  sum_ += part;
  progress_ += progress_of(manifest.plan, tally);
  if (!part.complete)
    unfinished_.push_back(parts_);
  ++parts_;
}

bool Merge::has_fixed_length() const {
  // Whoever merges campaigns chose them, perhaps after seeing them.
  return campaigns_.size() == 1 && campaigns_.begin()->second.plan.is_fixed();
}

Evidence Merge::evidence() const {
  Evidence evidence = sum_;
  evidence.complete = unfinished_.empty() && missing_shards().empty();
  evidence.missing_shards = scope_ == Scope::campaign ? missing_shards().size() : 0;
  if (evidence.complete && has_fixed_length() &&
      parts_ == campaigns_.begin()->second.plan.shard.count)
    evidence.method = Method::clopper_pearson;
  return evidence;
}

std::vector<uint64_t> Merge::missing_shards() const {
  std::vector<uint64_t> missing;
  if (scope_ != Scope::shard)
    for (const auto& [seed, campaign] : campaigns_)
      for (uint64_t index = 0; index < campaign.plan.shard.count; ++index)
        if (!campaign.shards.contains(index))
          missing.push_back(index);
  return missing;
}

double Merge::progress() const {
  return progress_ / static_cast<double>(parts_ + missing_shards().size());
}

std::optional<uint64_t> Merge::planned_runs() const {
  uint64_t total = 0;
  for (const auto& [seed, campaign] : campaigns_) {
    if (!campaign.plan.runs)
      return std::nullopt;
    total += scope_ == Scope::shard ? campaign.plan.own_runs().value() : *campaign.plan.runs;
  }
  return total;
}

Tally tally_for_merge(const Gate& gate, const std::vector<Manifest>& parts, size_t part) {
  return {gate, parts.at(part).plan,
          parts.size() > 1 ? std::optional(parts[part].longest_run) : std::nullopt};
}

std::vector<Manifest> missing_parts(const std::vector<Manifest>& present) {
  std::set<std::pair<uint64_t, std::string>> accounted;
  for (const Manifest& manifest : present)
    accounted.emplace(manifest.seed, manifest.part);
  std::vector<Manifest> missing;
  for (const Manifest& manifest : present)
    for (const std::string& part : manifest.parts)
      if (accounted.emplace(manifest.seed, part).second)
        missing.emplace_back(manifest).profile = part;
  return missing;
}

std::optional<std::string> obstacle_to_merging(const Manifest& earlier, const Manifest& next) {
  if (next.fingerprint != earlier.fingerprint || next.stages != earlier.stages ||
      next.faults != earlier.faults || next.measures.size() != earlier.measures.size() ||
      next.gate.known.size() != earlier.gate.known.size())
    return fmt::format("their fingerprints differ, in {}",
                       fmt::join(differences(earlier.ingredients, next.ingredients), ", "));
  if (next.seed != earlier.seed)
    return std::nullopt;
  const auto [index, count] = next.plan.shard;
  if (count == 1 || count != earlier.plan.shard.count)
    return fmt::format("both have the seed {}, so their runs repeat each other", next.seed);
  if (index == earlier.plan.shard.index)
    return fmt::format("shard {}/{} of the seed {} is given twice", index, count, next.seed);
  if (next.plan.runs != earlier.plan.runs || next.plan.duration != earlier.plan.duration)
    return "these shards were started with a different -n or --for";
  return std::nullopt;
}

} // namespace bootfarm
