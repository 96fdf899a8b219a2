#pragma once

#include "host/campaign/writer.hpp"
#include "host/inputs/input_watch.hpp"
#include "models/campaign/schedule.hpp"
#include "models/text.hpp"

namespace bootfarm {

struct Submission {
  RunAttempt attempt;
  std::chrono::steady_clock::time_point launched;
  PendingEntry pending;
};

/// What became of a batch of submissions.
struct Receipt {
  size_t submitted = 0;
  /// How many of them were records of runs.
  size_t runs = 0;
  std::vector<std::pair<RunAttempt, JournalEntry>> durable;
  /// Recorded as errors, since an input was being rewritten while they ran.
  std::vector<RunAttempt> to_retry;
  /// By campaign: why it cannot go on.
  std::map<size_t, std::string> errors;

  /// Nothing has become of `batch` yet.
  static Receipt of(const std::vector<Submission>& batch) {
    return {batch.size(), static_cast<size_t>(std::ranges::count_if(batch, [](const auto& one) {
              return std::holds_alternative<RunRecord>(one.pending.entry);
            }))};
  }
};

class Store {
public:
  virtual ~Store() = default;
  /// Does not block. `done` is called from another thread.
  virtual void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) = 0;
};

/// Writes campaign folders on a thread of its own, and no verdict of a run whose inputs changed.
class DiskStore : public Store {
public:
  DiskStore();
  DiskStore(const DiskStore&) = delete;
  DiskStore& operator=(const DiskStore&) = delete;
  ~DiskStore() override;

  /// `writer` must outlive the store.
  void add_campaign(CampaignWriter& writer, InputWatch inputs);
  void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) override;

  /// Waits for the last commit, and gives warnings. No callback is called after this.
  Words shut_down();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bootfarm
