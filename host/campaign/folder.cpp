#include "host/campaign/folder.hpp"

#include <fmt/format.h>

#include "host/campaign/manifest_file.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

void refuse_to_merge(const std::vector<CampaignFolder>& folders,
                     const std::vector<Manifest>& earlier, const Manifest& next) {
  const std::string name = folders[earlier.size()].path.string();
  for (size_t i = 0; i < earlier.size(); ++i) {
    const auto refuse = [&](const std::string& why) {
      throw InputError(fmt::format("{} and {} cannot be merged: {}; report each by itself",
                                   folders[i].path.string(), name, why));
    };
    if (next.fingerprint != earlier[i].fingerprint || next.stages != earlier[i].stages ||
        next.faults != earlier[i].faults || next.gate.known.size() != earlier[i].gate.known.size())
      refuse(fmt::format("their fingerprints differ, in {}",
                         fmt::join(differences(earlier[i].ingredients, next.ingredients), ", ")));
    if (next.seed == earlier[i].seed)
      refuse(fmt::format("both have the seed {}, so their runs repeat each other", next.seed));
  }
}

} // namespace

bool CampaignFolder::exists() const {
  std::error_code unreadable;
  const bool has_journal = fs::exists(journal_file(), unreadable);
  // One that has lost a file is still a campaign, so that reading it tells of the loss.
  return fs::exists(manifest_file(), unreadable)
             ? has_journal || fs::exists(console_file(), unreadable)
             : has_journal && !fs::is_empty(journal_file(), unreadable);
}

Manifest CampaignFolder::manifest() const {
  return read_manifest(manifest_file());
}

std::optional<RunRecord> CampaignFolder::find_run(uint64_t run) const {
  std::optional<RunRecord> found;
  read_journal(journal_file(), manifest(), [&](const JournalEntry& entry) {
    const auto* record = std::get_if<RunRecord>(&entry);
    if (record != nullptr && record->run == run &&
        (!found || found->outcome.verdict == Verdict::error))
      found = *record;
  });
  return found;
}

void refuse_to_overwrite(const CampaignFolder& folder) {
  throw InputError(
      fmt::format("{} holds a campaign already, and none is ever overwritten; choose "
                  "another -o, or continue it with `bootfarm resume`",
                  folder.path.string()));
}

std::vector<CampaignFolder> campaigns_in(const fs::path& path) {
  if (CampaignFolder{path}.exists())
    return {{path}};
  std::vector<CampaignFolder> found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(path, unreadable))
    if (CampaignFolder{entry.path()}.exists())
      found.push_back({entry.path()});
  std::sort(found.begin(), found.end(),
            [](const auto& a, const auto& b) { return a.path < b.path; });
  return found;
}

std::vector<CampaignFolder> require_campaigns(const fs::path& path) {
  if (std::error_code unreadable; fs::is_regular_file(path, unreadable))
    throw InputError(
        path.string() +
        " is a file; give a campaign's folder, after unpacking it if this is an export");
  auto found = campaigns_in(path);
  if (found.empty())
    throw InputError(
        fmt::format("{} holds no campaign, which has a manifest.json and a journal.msgpack; "
                    "give the folder that `bootfarm run` wrote",
                    path.string()));
  return found;
}

CampaignFolder require_campaign(const fs::path& path) {
  const auto found = require_campaigns(path);
  if (found.size() > 1)
    throw InputError(fmt::format("{} holds several campaigns; name one, such as {}", path.string(),
                                 found.front().path.string()));
  return found.front();
}

Series load_series(const std::vector<CampaignFolder>& folders) {
  Series series(folders.front().manifest());
  for (const CampaignFolder& folder : folders) {
    if (&folder != folders.data()) {
      const Manifest manifest = folder.manifest();
      refuse_to_merge(folders, series.manifests(), manifest);
      series.continue_with(manifest);
    }
    const JournalScan scan = read_journal(
        folder.journal_file(), series.manifests().back(), [&](const JournalEntry& entry) {
          std::visit([&](const auto& record) { series.add(record); }, entry);
        });
    for (const auto& damage : scan.damage)
      series.add_damage(damage);
    // Each unfinished campaign stalls just before a hang, so their sum would flatter the pass rate.
    if (folders.size() > 1 && !series.last_is_complete())
      throw InputError(fmt::format("{} is not complete, so it cannot be merged; resume it first",
                                   folder.path.string()));
  }
  series.close();
  return series;
}

} // namespace bootfarm
