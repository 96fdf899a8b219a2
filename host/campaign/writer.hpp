#pragma once

#include "host/campaign/folder.hpp"
#include "models/campaign/executions.hpp"

namespace bootfarm {

/// A run on its way to disk.
struct FinishedRun {
  RunRecord record;
  /// From a ConsoleRecorder.
  std::string console;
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

  /// Makes the claimed folder a campaign.
  void begin(Manifest manifest);

  /// Returns once the runs would survive a power cut, each with its console's extent filled in.
  /// On a HostError, the folder is as it was.
  void append(std::vector<FinishedRun>& runs);
  void append(const StopRecord& stop);

  const CampaignFolder& folder() const { return folder_; }
  const Manifest& manifest() const { return manifest_; }
  const std::vector<std::string>& damage() const { return damage_; }

private:
  explicit CampaignWriter(CampaignFolder folder);

  bool keeps_console(const FinishedRun& run, uint64_t used) const;
  void write(std::string_view consoles, std::string_view entries);

  CampaignFolder folder_;
  Manifest manifest_;
  Executions executions_;
  Fd journal_;
  Fd consoles_;
  uint64_t journal_size_ = 0;
  uint64_t consoles_size_ = 0;
  std::vector<std::string> damage_;
};

} // namespace bootfarm
