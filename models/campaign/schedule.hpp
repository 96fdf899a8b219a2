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

  /// Puts a run that the host spoilt at the front, for its next attempt.
  void retry(Ticket ticket);

  /// Launches no more of this lane's runs.
  void close(size_t lane);
  bool is_closed(size_t lane) const { return lanes_.at(lane).closed; }

private:
  struct Lane {
    Plan plan;
    Progress done;
    Duration elapsed{};
    uint64_t launched = 0;
    bool closed = false;

    std::optional<uint64_t> next(Duration now);
  };

  std::vector<Lane> lanes_;
  std::deque<Ticket> retries_;
  size_t turn_ = 0;
};

} // namespace bootfarm
