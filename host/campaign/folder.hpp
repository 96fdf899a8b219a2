#pragma once

#include "host/campaign/journal.hpp"

namespace bootfarm {

/// A campaign on disk. Reading one takes no lock and runs no program, so a live one can be read.
struct CampaignFolder {
  fs::path path;
  /// It was found in the folder that the user gave, so those begun beside it are missed there.
  bool is_inner = false;

  fs::path manifest_file() const { return path / "manifest.json"; }
  fs::path journal_file() const { return path / "journal.msgpack"; }
  fs::path console_file() const { return path / "consoles.zst"; }

  fs::path disk_folder() const { return path / "disks"; }

  bool exists() const;
  Manifest manifest() const;
  /// Passes on each record that counts: a run's verdict once, and its errors.
  void read_runs(const std::function<void(const RunRecord&)>& take) const;
  /// The record of a run's verdict, or else of its last error.
  std::optional<RunRecord> find_run(uint64_t run) const;
  /// What that run was launched with. Format 1 did not record it.
  std::optional<RunSpec> find_spec(const RunRecord& record) const;
};

[[noreturn]] void refuse_to_overwrite(const CampaignFolder& folder);
[[noreturn]] void refuse_several(const fs::path& path, const fs::path& example);

/// The campaign at `path`, or else those directly in it, as one `run` of several profiles leaves.
/// Shards may lie one folder further down.
std::vector<CampaignFolder> campaigns_in(const fs::path& path);
/// The same, but throws InputError if there is none.
std::vector<CampaignFolder> require_campaigns(const fs::path& path);

/// Whether a campaign there is being copied in, and still lacks a file.
bool is_arriving(const fs::path& path);
/// The one campaign there, or the shard of it that has this run. Throws InputError.
CampaignFolder require_campaign_of(const fs::path& path, uint64_t run);

} // namespace bootfarm
