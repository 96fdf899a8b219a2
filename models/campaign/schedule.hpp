#pragma once

#include <deque>

#include "models/campaign/tally.hpp"

namespace bootfarm {

/// One attempt at one run. A lane is one profile's campaign.
struct Ticket {
  size_t lane = 0;
  uint64_t run = 0;
  unsigned attempt = 1;

  auto operator<=>(const Ticket&) const = default;
};

/// Decides which run is launched next. Lanes take turns, so that drift of the host hits them alike.
class Schedule {
public:
  /// `done` and `elapsed` are what an earlier farm left.
  void add_lane(const Plan& plan, Progress done, Duration elapsed);

  /// `now` counts from the start of this farm.
  std::optional<Ticket> next(Duration now);

  /// Puts a run that has no verdict yet at the front.
  void retry(Ticket ticket) { retries_.push_back(ticket); }

  /// Launches no more of this lane's runs.
  void close(size_t lane) { lanes_.at(lane).closed = true; }
  /// The same, for as long as its gate has an answer.
  void set_decided(size_t lane, bool decided) { lanes_.at(lane).decided = decided; }
  bool is_closed(size_t lane) const { return lanes_.at(lane).closed || lanes_[lane].decided; }

private:
  struct Lane {
    Plan plan;
    Progress done;
    Duration elapsed{};
    uint64_t launched = 0;
    bool closed = false;
    bool decided = false;

    std::optional<uint64_t> next(Duration now);
  };

  std::vector<Lane> lanes_;
  std::deque<Ticket> retries_;
  size_t turn_ = 0;
};

} // namespace bootfarm
