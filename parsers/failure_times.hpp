#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bootfarm {

struct FailureList {
  std::string path;
  std::string text;
  /// A heading, or a number from 1.
  std::optional<std::string> column;
  /// The times count from the start, and not from the failure before.
  bool is_cumulative = false;
};

/// Times between failures, from a list or a table as people save them. What could be read in two
/// ways is an InputError.
std::vector<double> read_failure_times(const FailureList& list);

} // namespace bootfarm
