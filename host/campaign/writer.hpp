#pragma once

#include <set>

#include "host/campaign/folder.hpp"
#include "models/campaign/executions.hpp"

namespace bootfarm {

/// An entry on its way to disk.
struct PendingEntry {
  JournalEntry entry;
  /// A run's, from a ConsoleRecorder.
  std::string console;
  /// Set for a failed run whose disks are to be kept.
  std::function<void(const fs::path& stem)> save_disks;
};

/// The one writer of a campaign folder, which it locks. Its calls block.
class CampaignWriter {
public:
  /// Claims a folder for a new campaign. Throws InputError if it holds one already.
  static CampaignWriter claim(const fs::path& path);

  /// Takes up a campaign again: passes on its entries and drops a torn tail. Throws InputError if
  /// another process is writing it.
  static CampaignWriter reopen(const CampaignFolder& folder,
                               const std::function<void(const JournalEntry&)>& take);

  /// Makes the claimed folder a campaign. The manifest is stored without its secrets.
  void begin(Manifest manifest);

  /// Returns once the entries would survive a power cut, each run with its console's extent filled
  /// in. On a HostError, the folder is as it was.
  void append(std::vector<PendingEntry>& entries);
  void append(const JournalEntry& entry);

  /// Throws HostError if the folder has been removed, moved or replaced by another.
  void require_in_place() const;

  const CampaignFolder& folder() const { return folder_; }
  const Manifest& manifest() const { return manifest_; }

private:
  explicit CampaignWriter(CampaignFolder folder);

  bool keeps_console(const RunRecord& record, uint64_t size, uint64_t used) const;
  void update_manifest(const Outcome& outcome);
  void write(std::string_view consoles, std::string_view entries);

  CampaignFolder folder_;
  Manifest manifest_;
  Executions executions_;
  Fd journal_;
  Fd consoles_;
  uint64_t journal_size_ = 0;
  uint64_t consoles_size_ = 0;
  /// The stages whose `send` the stored profile is known to lack.
  std::set<size_t> withheld_;
};

} // namespace bootfarm
