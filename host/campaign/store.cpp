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
  };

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
    for (size_t i = 0; i < entries.size(); ++i)
      receipt.durable.emplace_back(attempts[i], std::move(entries[i].entry));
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
  asio::thread_pool thread{1};
};

DiskStore::DiskStore() : state_(std::make_unique<State>()) {}

DiskStore::~DiskStore() {
  shut_down();
}

void DiskStore::shut_down() {
  state_->thread.join();
}

void DiskStore::add_campaign(CampaignWriter& writer, InputWatch inputs) {
  state_->campaigns.push_back({&writer, std::move(inputs), {}});
}

void DiskStore::commit(std::vector<Submission> batch, std::function<void(Receipt)> done) {
  asio::post(state_->thread, [&state = *state_, batch = std::move(batch),
                              done = std::move(done)]() mutable { done(state.write(batch)); });
}

} // namespace bootfarm
