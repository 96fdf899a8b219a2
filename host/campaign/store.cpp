#include "host/campaign/store.hpp"

#include <utility>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

namespace bootfarm {

struct DiskStore::State {
  struct Output {
    CampaignWriter* writer;
    InputWatch inputs;
    std::chrono::steady_clock::time_point inputs_still_since;
    /// After one, nothing more is written: a changed input may have been put back since.
    std::string error;
    /// The runs whose disks are kept, by their files' stems.
    std::set<std::string> kept;
  };

  /// On a thread of their own, since the journal must not wait for them.
  void keep_disks(size_t index, PendingEntry& pending) {
    Output& campaign = campaigns[index];
    if (!pending.save_disks || campaign.kept.size() >= limits::kept_disks)
      return;
    const fs::path folder = campaign.writer->folder().disk_folder();
    const auto stem = "run-" + std::to_string(std::get<RunRecord>(pending.entry).run);
    campaign.kept.insert(stem);
    asio::post(copier, [this, folder, stem, save = std::move(pending.save_disks)] {
      try {
        fs::create_directories(folder);
        save(folder / stem);
      } catch (const std::exception& error) {
        lost_disks.push_back("the disks of " + stem + " are not kept: " + error.what());
      }
    });
  }

  void write(size_t index, std::vector<Submission>& batch, Receipt& receipt) {
    Output& campaign = campaigns[index];
    if (campaign.inputs.was_rewritten())
      campaign.inputs_still_since = std::chrono::steady_clock::now();
    std::vector<PendingEntry> entries;
    std::vector<RunAttempt> attempts;
    for (auto& [attempt, launched, pending] : batch) {
      if (attempt.campaign != index)
        continue;
      // An error is being tried again already.
      if (auto* record = std::get_if<RunRecord>(&pending.entry);
          record != nullptr && record->outcome.verdict != Verdict::error &&
          launched < campaign.inputs_still_since) {
        record->outcome = {.signature = "an input was rewritten while it ran",
                           .error_cause = ErrorCause::host,
                           .secrets = record->outcome.secrets};
        receipt.to_retry.push_back(attempt);
      }
      attempts.push_back(attempt);
      entries.push_back(std::move(pending));
    }
    campaign.writer->append(entries);
    for (size_t i = 0; i < entries.size(); ++i) {
      keep_disks(index, entries[i]);
      receipt.durable.emplace_back(attempts[i], std::move(entries[i].entry));
    }
  }

  Receipt write(std::vector<Submission>& batch) {
    Receipt receipt = Receipt::of(batch);
    std::set<size_t> touched;
    for (const Submission& submission : batch)
      touched.insert(submission.attempt.campaign);
    for (const size_t index : touched) {
      try {
        if (campaigns[index].error.empty())
          write(index, batch, receipt);
      } catch (const std::exception& error) {
        receipt.errors[index] = campaigns[index].error = error.what();
      }
    }
    return receipt;
  }

  std::vector<Output> campaigns;
  Words lost_disks;
  asio::thread_pool copier{1};
  asio::thread_pool thread{1};
};

DiskStore::DiskStore() : state_(std::make_unique<State>()) {}

DiskStore::~DiskStore() {
  shut_down();
}

Words DiskStore::shut_down() {
  state_->thread.join();
  state_->copier.join();
  return std::exchange(state_->lost_disks, {});
}

void DiskStore::add_campaign(CampaignWriter& writer, InputWatch inputs) {
  state_->campaigns.push_back({&writer, std::move(inputs), {}});
  std::error_code none;
  for (const fs::path& file : fs::directory_iterator(writer.folder().disk_folder(), none))
    state_->campaigns.back().kept.insert(
        file.filename().string().substr(0, file.filename().string().find("-disk")));
}

void DiskStore::commit(std::vector<Submission> batch, std::function<void(Receipt)> done) {
  asio::post(state_->thread, [&state = *state_, batch = std::move(batch),
                              done = std::move(done)]() mutable { done(state.write(batch)); });
}

} // namespace bootfarm
