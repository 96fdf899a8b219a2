#include "host/campaign/folder.hpp"

#include <fmt/format.h>

#include "host/campaign/manifest_file.hpp"
#include "models/campaign/tally.hpp"
#include "models/errors.hpp"

namespace bootfarm {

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

void CampaignFolder::read_runs(const std::function<void(const RunRecord&)>& take) const {
  const Manifest plan = manifest();
  Tally tally(plan.gate, {.runs = plan.plan.runs, .shard = plan.plan.shard});
  read_journal(journal_file(), plan, [&](const JournalEntry& entry) {
    if (tally.add(entry))
      take(std::get<RunRecord>(entry));
  });
}

std::optional<RunRecord> CampaignFolder::find_run(uint64_t run) const {
  std::optional<RunRecord> found;
  read_runs([&](const RunRecord& record) {
    if (record.run == run)
      found = record;
  });
  return found;
}

std::optional<RunSpec> CampaignFolder::find_spec(const RunRecord& record) const {
  std::optional<RunSpec> found;
  read_journal(journal_file(), manifest(), [&](const JournalEntry& entry) {
    if (const auto* launch = std::get_if<LaunchRecord>(&entry);
        launch != nullptr && launch->run == record.run && launch->spec.seed == record.seed)
      found = launch->spec;
  });
  return found;
}

void refuse_to_overwrite(const CampaignFolder& folder) {
  throw InputError(
      fmt::format("{} holds a campaign already, and none is ever overwritten; choose "
                  "another -o, or continue it with `bootfarm resume`",
                  folder.path.string()));
}

void refuse_several(const fs::path& path, const fs::path& example) {
  throw InputError(fmt::format("{} holds several campaigns; name one, such as {}", path.string(),
                               example.string()));
}

std::vector<CampaignFolder> campaigns_in(const fs::path& path) {
  if (CampaignFolder{path}.exists())
    return {{path}};
  // The run that a `powercut` records is no result of it.
  if (std::error_code unreadable; fs::exists(path / "powercut.json", unreadable))
    return {};
  std::vector<CampaignFolder> found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(path, unreadable)) {
    if (CampaignFolder{entry.path()}.exists()) {
      found.push_back({entry.path(), true});
      continue;
    }
    for (const auto& inner : fs::directory_iterator(entry, unreadable))
      if (const CampaignFolder folder{inner.path(), true};
          folder.exists() && folder.manifest().plan.shard.count > 1)
        found.push_back(folder);
  }
  std::sort(found.begin(), found.end(),
            [](const auto& a, const auto& b) { return a.path < b.path; });
  return found;
}

std::vector<CampaignFolder> require_campaigns(const fs::path& path) {
  if (std::error_code unreadable; fs::is_regular_file(path, unreadable))
    throw InputError(
        path.string() +
        " is a file; give a campaign's folder, after unpacking it if this is an export");
  if (!CampaignFolder{path}.exists() && fs::exists(path / "powercut.json"))
    throw InputError(fmt::format("{} has booted no cut yet; continue it with: bootfarm resume {}",
                                 path.string(), shell_path(path)));
  auto found = campaigns_in(path);
  if (found.empty())
    throw InputError(
        fmt::format("{} holds no campaign, which has a manifest.json and a journal.msgpack; "
                    "give the folder that `bootfarm run` wrote",
                    path.string()));
  return found;
}

bool is_arriving(const fs::path& path) {
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(path, gone); entry != fs::end(entry);
       entry.increment(gone)) {
    const CampaignFolder folder{entry.depth() == 0 && !entry->is_directory(gone) ? path
                                                                                 : entry->path()};
    if (folder.exists() &&
        !(fs::exists(folder.manifest_file()) && fs::exists(folder.journal_file())))
      return true;
    if (entry.depth() > 0)
      entry.disable_recursion_pending();
  }
  return false;
}

CampaignFolder require_campaign_of(const fs::path& path, uint64_t run) {
  auto found = require_campaigns(path);
  const fs::path first = found.front().path;
  if (found.size() > 1)
    std::erase_if(found, [&](const CampaignFolder& folder) {
      return !folder.manifest().plan.shard.has(run);
    });
  if (found.empty())
    throw InputError(fmt::format("the shard with run {} is not in {}", run, path.string()));
  if (found.size() > 1)
    refuse_several(path, first);
  return found.front();
}

} // namespace bootfarm
