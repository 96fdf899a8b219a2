#include "workflows/trend.hpp"

#include "host/campaign/merging.hpp"
#include "models/limits.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

/// A folder of nights may hold a folder of variants or shards for each.
std::vector<CampaignFolder> campaigns_under(const fs::path& path) {
  std::vector<CampaignFolder> found = campaigns_in(path);
  std::error_code unreadable;
  if (!CampaignFolder{path}.exists())
    for (const auto& entry : fs::directory_iterator(path, unreadable))
      std::ranges::copy(campaigns_in(entry), std::back_inserter(found));
  return found.empty() ? require_campaigns(path) : found;
}

} // namespace

std::vector<Build> read_builds(const Words& paths, Scope scope, Observer& observer) {
  std::set<fs::path> seen;
  std::vector<std::map<uint64_t, CampaignFolder>> campaigns;
  // The shards of one campaign have all this in common. The same image may have been sharded with
  // the same seed before, so a shard that is there already starts another campaign.
  std::map<
      std::tuple<std::string, std::string, uint64_t, uint64_t, std::map<std::string, std::string>>,
      size_t>
      open;
  for (const std::string& path : paths)
    for (const CampaignFolder& folder : campaigns_under(path)) {
      if (!seen.insert(fs::canonical(folder.path)).second)
        continue;
      const Manifest manifest = folder.manifest();
      if (manifest.scenario || manifest.source.cut != CutMethod::none) {
        observer.note(fmt::format("leaving out {}, which is a study of faults or power cuts",
                                  folder.path.string()));
        continue;
      }
      const auto [index, count] = manifest.plan.shard;
      size_t& place = open.try_emplace({manifest.profile, manifest.fingerprint, manifest.seed,
                                        count, manifest.labels},
                                       SIZE_MAX)
                          .first->second;
      if (place == SIZE_MAX || campaigns[place].contains(index)) {
        place = campaigns.size();
        campaigns.emplace_back();
      }
      campaigns[place].emplace(index, folder);
      if (campaigns.size() > limits::trend_builds)
        throw InputError(fmt::format("a trend takes at most {} campaigns; give the latest",
                                     limits::trend_builds));
    }
  if (campaigns.empty())
    throw InputError("none of these is a campaign of `bootfarm run`; give one for each build");

  std::vector<Build> builds;
  for (const auto& shards : campaigns) {
    std::vector<CampaignFolder> folders;
    folders.reserve(shards.size());
    for (const auto& [index, folder] : shards)
      folders.push_back(folder);
    const Series series = load_series(folders, scope);
    for (const std::string& damage : series.damage())
      observer.note("warning: " + damage);
    const fs::path& first = folders.front().path;
    const bool has_own_folder = folders.size() > 1 && first.has_parent_path() &&
                                campaigns_in(first.parent_path()).size() == folders.size();
    builds.push_back(describe_build(series, has_own_folder ? first.parent_path() : first));
  }
  return builds;
}

} // namespace bootfarm
