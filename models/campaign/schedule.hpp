#pragma once

#include <deque>

#include <functional>
#include "models/campaign/tally.hpp"

namespace bootfarm {

/// One attempt at one run.
struct RunAttempt {
  size_t campaign = 0;
  uint64_t run = 0;
  /// Which try this is, from 1.
  unsigned number = 1;

  auto operator<=>(const RunAttempt&) const = default;
};

/// Decides which run is launched next. Campaigns take turns, so that drift of the host hits them
/// alike.
class Schedule {
public:
  /// `done` and `elapsed` are what an earlier farm left.
  void add_campaign(const Plan& plan, Progress done, Duration elapsed);

  /// `now` counts from the start of this farm.
  /// A campaign for which `can_start` does not hold is passed over.
  std::optional<RunAttempt> next(Duration now, const std::function<bool(size_t)>& can_start = {});

  /// Puts a run that has no verdict yet at the front.
  void retry(RunAttempt attempt) { retries_.push_back(attempt); }

  /// Launches no more of this campaign's runs.
  void close(size_t campaign) { campaigns_.at(campaign).closed = true; }
  /// The same, for as long as its gate has an answer.
  void set_decided(size_t campaign, bool decided) { campaigns_.at(campaign).decided = decided; }
  bool is_closed(size_t campaign) const {
    return campaigns_.at(campaign).closed || campaigns_[campaign].decided;
  }

private:
  struct Cursor {
    Plan plan;
    Progress done;
    Duration elapsed{};
    uint64_t launched = 0;
    bool closed = false;
    bool decided = false;

    std::optional<uint64_t> next(Duration now);
  };

  std::vector<Cursor> campaigns_;
  std::deque<RunAttempt> retries_;
  size_t turn_ = 0;
};

} // namespace bootfarm
