#include "host/campaign/store.hpp"

#include <utility>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

namespace bootfarm {

struct DiskStore::State {
  struct Lane {
    CampaignWriter* writer;
    InputWatch inputs;
    std::chrono::steady_clock::time_point inputs_still_since;
  };

  void write(size_t index, std::vector<Submission>& batch, Receipt& receipt) {
    const auto is_here = [&](const Submission& submission) {
      return submission.ticket.lane == index;
    };
    if (std::none_of(batch.begin(), batch.end(), is_here))
      return;
    Lane& lane = lanes[index];
    if (lane.inputs.was_rewritten())
      lane.inputs_still_since = std::chrono::steady_clock::now();
    std::vector<FinishedRun> runs;
    for (Submission& submission : batch) {
      // An error is being tried again already.
      const bool is_trial = submission.run.record.outcome.verdict != Verdict::error;
      if (is_here(submission) && is_trial && submission.launched < lane.inputs_still_since)
        receipt.spoilt.push_back(submission.ticket);
      else if (is_here(submission))
        runs.push_back(std::move(submission.run));
    }
    lane.writer->append(runs);
    for (FinishedRun& run : runs)
      receipt.durable.emplace_back(index, std::move(run.record));
  }

  std::vector<Lane> lanes;
  /// After one, nothing more is written: a changed input may have been put back since.
  std::string error;
  asio::thread_pool thread{1};
};

DiskStore::DiskStore() : state_(std::make_unique<State>()) {}

DiskStore::~DiskStore() {
  shut_down();
}

void DiskStore::shut_down() {
  state_->thread.join();
}

void DiskStore::add_lane(CampaignWriter& writer, InputWatch inputs) {
  state_->lanes.push_back({&writer, std::move(inputs), {}});
}

void DiskStore::commit(std::vector<Submission> batch, std::function<void(Receipt)> done) {
  asio::post(state_->thread,
             [&state = *state_, batch = std::move(batch), done = std::move(done)]() mutable {
               Receipt receipt{.submitted = batch.size()};
               try {
                 for (size_t lane = 0; lane < state.lanes.size() && state.error.empty(); ++lane)
                   state.write(lane, batch, receipt);
               } catch (const std::exception& error) {
                 state.error = error.what();
               }
               receipt.error = state.error;
               done(std::move(receipt));
             });
}

} // namespace bootfarm
