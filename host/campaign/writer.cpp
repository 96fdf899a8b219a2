#include "host/campaign/writer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>

#include <fmt/core.h>

#include "host/campaign/manifest_file.hpp"
#include "host/campaign/migration.hpp"
#include "models/errors.hpp"
#include "models/statistics/random.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {

CampaignWriter::CampaignWriter(CampaignFolder folder)
    : folder_(std::move(folder)), journal_(open_output(folder_.journal_file(), O_CREAT)) {
  if (flock(journal_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(
        fmt::format("{} is locked: another bootfarm is writing it; wait for that one, or "
                    "read the folder with `bootfarm report`",
                    folder_.path.string()));
  consoles_ = open_output(folder_.console_file(), O_CREAT);
}

CampaignWriter CampaignWriter::claim(const fs::path& path) {
  const CampaignFolder folder{path};
  const auto refuse_if_taken = [&] {
    const auto holds_data = [](const fs::path& file) {
      return fs::exists(file) && !fs::is_empty(file);
    };
    if (fs::exists(folder.manifest_file()) || holds_data(folder.journal_file()) ||
        holds_data(folder.console_file()))
      refuse_to_overwrite(folder);
  };
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_directory(path, error))
    throw InputError(fmt::format("{} is a file; give -o a folder", path.string()));
  if (fs::create_directories(path, error); error)
    throw HostError(fmt::format("cannot make {}: {}", path.string(), error.message()));
  refuse_if_taken();
  CampaignWriter writer(folder);
  // Again under the lock, since another farm may have come and gone.
  refuse_if_taken();
  return writer;
}

void CampaignWriter::begin(Manifest manifest) {
  manifest_ = std::move(manifest);
  manifest_.source = withhold_secrets(std::move(manifest_.source));
  write_manifest(folder_.manifest_file(), manifest_);
}

CampaignWriter CampaignWriter::reopen(const CampaignFolder& folder,
                                      const std::function<void(const JournalEntry&)>& take) {
  CampaignWriter writer(folder);
  writer.manifest_ = folder.manifest();
  writer.consoles_size_ = fs::file_size(folder.console_file());
  const JournalScan scan =
      read_journal(folder.journal_file(), writer.manifest_, [&](JournalEntry entry) {
        if (auto* record = std::get_if<RunRecord>(&entry)) {
          record->is_repeat = writer.executions_.repeats(*record);
          // If the file was cut short, no new console may take the place of a lost one.
          writer.consoles_size_ =
              std::max(writer.consoles_size_, record->console.offset + record->console.size);
        }
        take(entry);
      });
  // Damage stays where it is, so that every later report can tell of it.
  writer.journal_size_ =
      scan.damage.empty() ? scan.sound_bytes : fs::file_size(folder.journal_file());
  fs::resize_file(folder.journal_file(), writer.journal_size_);
  return writer;
}

/// Each time that half of what is left of the budget goes, a quarter as many passes are kept.
bool CampaignWriter::keeps_console(const RunRecord& record, uint64_t size, uint64_t used) const {
  if (!manifest_.disk_budget || record.outcome.verdict != Verdict::pass)
    return true;
  const uint64_t budget = *manifest_.disk_budget;
  if (used + size >= budget)
    return false;
  const uint64_t halvings = std::bit_floor(budget / (budget - used));
  return Random(record.seed).below(halvings * halvings) == 0;
}

void CampaignWriter::require_in_place() const {
  struct stat held{};
  struct stat named{};
  if (fstat(journal_.get(), &held) != 0 || stat(folder_.journal_file().c_str(), &named) != 0 ||
      held.st_ino != named.st_ino || held.st_dev != named.st_dev)
    throw HostError(fmt::format(
        "{} was removed, moved or replaced while it was being written; resume it where it is now, "
        "and give each job its own -o",
        folder_.path.string()));
}

/// Only a boot tells the kernel's version, since the image is often compressed, and which prompts
/// ask for a password.
void CampaignWriter::update_manifest(const Outcome& outcome) {
  const size_t withheld_before = withheld_.size();
  for (const Secret& secret : outcome.secrets)
    withheld_.insert(secret.stage);
  const bool learns_version = manifest_.kernel_version.empty() && !outcome.kernel_version.empty();
  if (!learns_version && withheld_.size() == withheld_before)
    return;
  if (learns_version)
    manifest_.kernel_version = outcome.kernel_version;
  manifest_.source = withhold_secrets(manifest_.source, {withheld_.begin(), withheld_.end()});
  write_manifest(folder_.manifest_file(), manifest_);
}

void CampaignWriter::append(std::vector<PendingEntry>& entries) {
  require_in_place();
  // An earlier release would take the entries of this one for damage.
  if (manifest_.format_read != Manifest::format)
    begin(in_current_format(manifest_));
  std::string consoles;
  std::string encoded;
  for (auto& [entry, console, save_disks] : entries) {
    if (auto* record = std::get_if<RunRecord>(&entry)) {
      const uint64_t offset = consoles_size_ + consoles.size();
      if (keeps_console(*record, console.size(), offset + journal_size_ + encoded.size())) {
        record->console = {offset, console.size()};
        consoles += console;
      }
      record->is_repeat = executions_.repeats(*record);
      update_manifest(record->outcome);
    }
    console = {};
    encoded += encode_entry(entry);
  }
  write(consoles, encoded);
}

void CampaignWriter::append(const JournalEntry& entry) {
  std::vector<PendingEntry> one{{entry}};
  append(one);
}

void CampaignWriter::write(std::string_view consoles, std::string_view entries) {
  try {
    // The consoles first, so that no entry ever points at bytes that are not there.
    if (!consoles.empty()) {
      write_at(consoles_, consoles_size_, consoles, folder_.console_file());
      make_durable(consoles_, folder_.console_file());
    }
    write_at(journal_, journal_size_, entries, folder_.journal_file());
    make_durable(journal_, folder_.journal_file());
  } catch (const HostError&) {
    // If this fails too, what is left is a torn tail, which readers drop.
    if (ftruncate(journal_.get(), static_cast<off_t>(journal_size_)) == 0)
      std::ignore = ftruncate(consoles_.get(), static_cast<off_t>(consoles_size_));
    throw;
  }
  consoles_size_ += consoles.size();
  journal_size_ += entries.size();
}

} // namespace bootfarm
