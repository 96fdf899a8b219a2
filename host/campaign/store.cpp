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
    /// After one, nothing more is written: a changed input may have been put back since.
    std::string error;
  };

  void write(size_t index, std::vector<Submission>& batch, Receipt& receipt) {
    Lane& lane = lanes[index];
    if (lane.inputs.was_rewritten())
      lane.inputs_still_since = std::chrono::steady_clock::now();
    std::vector<PendingEntry> entries;
    std::vector<Ticket> tickets;
    for (auto& [ticket, launched, pending] : batch) {
      if (ticket.lane != index)
        continue;
      // An error is being tried again already.
      if (auto* record = std::get_if<RunRecord>(&pending.entry);
          record != nullptr && record->outcome.verdict != Verdict::error &&
          launched < lane.inputs_still_since) {
        record->outcome = {.signature = "an input was rewritten while it ran",
                           .error_cause = ErrorCause::host,
                           .secrets = record->outcome.secrets};
        receipt.spoilt.push_back(ticket);
      }
      tickets.push_back(ticket);
      entries.push_back(std::move(pending));
    }
    lane.writer->append(entries);
    for (size_t i = 0; i < entries.size(); ++i)
      receipt.durable.emplace_back(tickets[i], std::move(entries[i].entry));
  }

  Receipt write(std::vector<Submission>& batch) {
    Receipt receipt = Receipt::of(batch);
    std::set<size_t> touched;
    for (const Submission& submission : batch)
      touched.insert(submission.ticket.lane);
    for (const size_t index : touched) {
      try {
        if (lanes[index].error.empty())
          write(index, batch, receipt);
      } catch (const std::exception& error) {
        receipt.errors[index] = lanes[index].error = error.what();
      }
    }
    return receipt;
  }

  std::vector<Lane> lanes;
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
  asio::post(state_->thread, [&state = *state_, batch = std::move(batch),
                              done = std::move(done)]() mutable { done(state.write(batch)); });
}

} // namespace bootfarm
