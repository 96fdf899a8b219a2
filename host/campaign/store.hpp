#pragma once

#include "host/campaign/writer.hpp"
#include "host/experiment/input_watch.hpp"
#include "models/campaign/schedule.hpp"

namespace bootfarm {

struct Submission {
  Ticket ticket;
  std::chrono::steady_clock::time_point launched;
  FinishedRun run;
};

/// What became of a batch of submissions.
struct Receipt {
  size_t submitted = 0;
  /// By lane.
  std::vector<std::pair<size_t, RunRecord>> durable;
  /// Not recorded, since an input was being rewritten while they ran.
  std::vector<Ticket> spoilt;
  /// Why the campaign cannot go on.
  std::string error;
};

class Store {
public:
  virtual ~Store() = default;
  /// Does not block. `done` is called from another thread.
  virtual void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) = 0;
};

/// Writes campaign folders on a thread of its own, and only runs whose inputs held still.
class DiskStore : public Store {
public:
  DiskStore();
  DiskStore(const DiskStore&) = delete;
  DiskStore& operator=(const DiskStore&) = delete;
  ~DiskStore() override;

  /// `writer` must outlive the store.
  void add_lane(CampaignWriter& writer, InputWatch inputs);
  void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) override;

  /// Waits for the last commit. No callback is called after this.
  void shut_down();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bootfarm
