#include "host/campaign/merging.hpp"

#include <fmt/core.h>

#include "models/errors.hpp"

namespace bootfarm {
namespace {

std::vector<Manifest> manifests_to_merge(const std::vector<CampaignFolder>& folders) {
  if (folders.size() > limits::shards)
    throw InputError(fmt::format("at most {} folders can be merged", limits::shards));
  std::vector<Manifest> manifests;
  for (const CampaignFolder& folder : folders) {
    Manifest next = folder.manifest();
    // They are in order, so the first and the one before speak for all.
    for (const size_t other : {size_t{0}, manifests.size() - 1})
      if (const auto reason =
              manifests.empty() ? std::nullopt : obstacle_to_merging(manifests[other], next))
        throw InputError(fmt::format("{} and {} cannot be merged: {}; report each by itself",
                                     folders[other].path.string(), folder.path.string(), *reason));
    manifests.push_back(std::move(next));
  }
  return manifests;
}

std::string identity_of(const CampaignFolder& folder, const Manifest& manifest) {
  return fmt::format("{} {} {}", manifest.seed, manifest.started, folder.path.string());
}

} // namespace

Merges find_merges(const std::vector<std::string>& paths) {
  // In each merge, campaigns keep the order in which they were given, and shards stand together.
  std::map<std::string, std::multimap<std::pair<size_t, uint64_t>, CampaignFolder>> by_name;
  std::map<uint64_t, size_t> places;
  std::set<std::string> named_profiles;
  for (const auto& path : paths)
    if (const CampaignFolder folder{path}; folder.exists())
      named_profiles.insert(folder.manifest().profile);
  for (const auto& path : paths) {
    for (const CampaignFolder& folder : campaigns_in(path)) {
      const Manifest manifest = folder.manifest();
      const Shard& shard = manifest.plan.shard;
      const std::string name = shard.count > 1 ? manifest.profile : folder.path.filename().string();
      const size_t place = places.try_emplace(manifest.seed, places.size()).first->second;
      const bool is_named =
          folder.path == path || (shard.count > 1 && named_profiles.contains(name));
      by_name[is_named ? "" : name].emplace(std::pair(place, shard.index), folder);
    }
  }
  Merges merges;
  for (const auto& [name, folders] : by_name) {
    merges.emplace_back();
    for (const auto& [order, folder] : folders)
      merges.back().push_back(folder);
  }
  return merges;
}

std::vector<Manifest> missing_beside(const Merges& merges) {
  std::vector<Manifest> present;
  for (const auto& folders : merges) {
    // The shards of a campaign have one list of parts.
    present.push_back(folders.front().manifest());
    if (!folders.front().is_inner)
      present.back().parts.clear();
  }
  return missing_parts(present);
}

Series load_series(const std::vector<CampaignFolder>& folders, Scope scope) {
  Series series(manifests_to_merge(folders), scope);
  for (size_t part = 0; part < folders.size(); ++part) {
    const JournalScan scan = read_journal(folders[part].journal_file(), series.manifests()[part],
                                          [&](const JournalEntry& entry) { series.add(entry); });
    for (const auto& damage : scan.damage)
      series.describe_damage(damage);
    series.close_part();
  }
  return series;
}

void LiveMerge::read_on(const CampaignFolder& folder, const Manifest& manifest, Part& part) {
  const auto take = [&](JournalEntry entry) {
    auto* record = std::get_if<RunRecord>(&entry);
    if (record != nullptr)
      record->is_repeat = !part.tally.has(record->run) && executions_.repeats(*record);
    // Damage at the end of a journal is met at each reading, until something follows it.
    if (const auto* damage = std::get_if<Damage>(&entry))
      entry = Damage{damage->verdicts - std::min(damage->verdicts, part.lost_at_end)};
    part.lost_at_end = std::holds_alternative<Damage>(entry)
                           ? part.lost_at_end + std::get<Damage>(entry).verdicts
                           : 0;
    if (part.tally.add(entry))
      figures_.describe(*record);
  };
  part.bytes_read =
      read_journal(folder.journal_file(), manifest, take, part.bytes_read).sound_bytes;
}

Merge LiveMerge::update(const std::vector<CampaignFolder>& folders) {
  const auto manifests = manifests_to_merge(folders);
  std::set<std::string> present;
  for (size_t i = 0; i < folders.size(); ++i)
    present.insert(identity_of(folders[i], manifests[i]));
  // A folder has gone or been replaced. A lone one has not held its youngest runs back.
  if ((parts_.size() == 1) != (folders.size() == 1) ||
      std::ranges::any_of(parts_, [&](const auto& part) { return !present.contains(part.first); }))
    *this = LiveMerge(manifests.front());
  const Gate& gate = figures_.tally.gate();
  Merge merge(gate, Scope::campaign);
  for (size_t i = 0; i < folders.size(); ++i) {
    Part& part = parts_
                     .try_emplace(identity_of(folders[i], manifests[i]),
                                  Part{tally_for_merge(gate, manifests, i)})
                     .first->second;
    read_on(folders[i], manifests[i], part);
    merge.add(manifests[i], part.tally);
  }
  return merge;
}

} // namespace bootfarm
