#pragma once

#include "cli/campaigns.hpp"

namespace bootfarm {

/// A few runs that are not kept, to measure or to learn from.
class Trial {
public:
  /// Runs them. Throws HostError if the host cannot, and Interrupted on a signal.
  Trial(const Subject& subject, Plan plan, size_t jobs);

  const std::vector<RunRecord>& records() const { return records_; }
  Stream console(const RunRecord& record) const;

private:
  ScratchFolder scratch_;
  std::vector<RunRecord> records_;
};

struct Interrupted : std::exception {};

} // namespace bootfarm
