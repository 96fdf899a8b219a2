#pragma once

#include "cli/reporting.hpp"

#include <chrono>
#include <mutex>

namespace bootfarm {

/// The HTML report of the campaigns that a farm is at work on. It is made from their folders when a
/// browser asks, and kept for so long that making it takes a small share of a core. Thread-safe.
class LivePage {
public:
  void show(Merges merges, Scope scope);
  /// The next page is the final report.
  void finish();
  std::string html();
  /// A browser has been asking for the page, and does not have the final one yet.
  bool is_awaited() const;

private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  Merges merges_;
  Scope scope_ = Scope::shard;
  bool is_finished_ = false;
  /// What was shown has changed in kind, so the kept page will not do.
  bool is_outdated_ = true;
  std::optional<Clock::time_point> last_asked_;

  /// Held while a page is made, which must not hold the farm up.
  std::mutex making_;
  std::string page_;
  Clock::time_point kept_until_;
};

} // namespace bootfarm
