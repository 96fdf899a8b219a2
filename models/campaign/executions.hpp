#pragma once

#include <unordered_set>
#include "models/campaign/record.hpp"

namespace bootfarm {

/// Tells a run that only repeats another, which is no fresh evidence.
class Executions {
public:
  bool repeats(const RunRecord& record) {
    return record.execution != 0 && record.outcome.verdict != Verdict::error &&
           !seen_.insert(record.execution).second;
  }

private:
  std::unordered_set<uint64_t> seen_;
};

} // namespace bootfarm
