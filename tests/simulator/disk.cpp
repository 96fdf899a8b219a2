#include "disk.hpp"

#include "models/campaign/tally.hpp"

namespace bootfarm::simulator {
namespace {

/// False if the entry is to be dropped.
bool survives(JournalEntry& entry, Sabotage sabotage) {
  auto* record = std::get_if<RunRecord>(&entry);
  if (sabotage == Sabotage::excuse_errors && record != nullptr &&
      record->outcome.error_cause == ErrorCause::unproven)
    record->outcome.error_cause = ErrorCause::stand;
  return sabotage != Sabotage::forget_cuts || (record != nullptr && !record->outcome.is_cut());
}

} // namespace

void Disk::commit(std::vector<Submission> batch, std::function<void(Receipt)> done) {
  batch_ = std::move(batch);
  timeline_->after(timeline_->between(0ms, 10ms),
                   [this, tell = std::move(done)] { tell(write()); });
}

Receipt Disk::write() {
  Receipt receipt = Receipt::of(batch_);
  for (Submission& submission : std::exchange(batch_, {})) {
    if (!survives(submission.pending.entry, sabotage_))
      continue;
    std::vector<PendingEntry> entries{std::move(submission.pending)};
    writers_.at(submission.attempt.campaign)->append(entries);
    receipt.durable.emplace_back(submission.attempt, std::move(entries.front().entry));
  }
  return receipt;
}

void Disk::tear() {
  std::vector<uint64_t> sizes;
  sizes.reserve(writers_.size());
  for (const CampaignWriter* writer : writers_)
    sizes.push_back(fs::file_size(writer->folder().journal_file()));
  write();
  for (size_t campaign = 0; campaign < writers_.size(); ++campaign) {
    const fs::path file = writers_[campaign]->folder().journal_file();
    fs::resize_file(file, sizes[campaign] +
                              timeline_->random().below(fs::file_size(file) - sizes[campaign] + 1));
  }
}

void damage_journal(const CampaignFolder& folder, Random& random) {
  constexpr size_t spared_bytes = 400;
  std::string bytes = read_file(folder.journal_file(), limits::mib * 64);
  if (bytes.size() <= spared_bytes)
    return;
  const size_t room = bytes.size() - spared_bytes;
  const size_t start = random.below(room);
  const size_t length = std::min<size_t>(1 + random.below(1U << random.below(12)), room - start);
  const bool zeroes = random.below(2) == 0;
  for (size_t i = start; i < start + length; ++i)
    bytes[i] = static_cast<char>(zeroes ? 0 : random.next());
  replace_file(folder.journal_file(), bytes);
}

void add_failure(const CampaignFolder& folder, Random& random) {
  std::vector<JournalEntry> entries;
  std::vector<size_t> passes;
  // Only a pass that counts is changed. A failure in place of a repeat that was too short would
  // give its run the verdict that it lacks, and that is more evidence.
  Tally tally(folder.manifest().gate, folder.manifest().plan);
  const JournalScan scan =
      read_journal(folder.journal_file(), folder.manifest(), [&](const JournalEntry& entry) {
        const auto* record = std::get_if<RunRecord>(&entry);
        if (tally.add(entry) && record->outcome.verdict == Verdict::pass)
          passes.push_back(entries.size());
        entries.push_back(entry);
      });
  // Writing it anew would mend the damage.
  if (passes.empty() || !scan.damage.empty())
    return;
  Outcome& outcome = std::get<RunRecord>(entries[passes[random.below(passes.size())]]).outcome;
  outcome.verdict = Verdict::fail;
  outcome.failure_class = FailureClass::forbidden_message;
  std::string bytes;
  for (const JournalEntry& entry : entries)
    bytes += encode_entry(entry);
  replace_file(folder.journal_file(), bytes);
}

} // namespace bootfarm::simulator
