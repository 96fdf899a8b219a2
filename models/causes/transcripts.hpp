#pragma once

#include "models/text.hpp"

#include <deque>
#include <unordered_map>

namespace bootfarm {

/// The lines of many runs' consoles, or of one file that was collected from each, by number.
class Transcripts {
public:
  /// A text as it stands, or with its numbers masked so that it is the same in each run.
  struct Form {
    std::string text;
    /// The first line that had it.
    uint32_t example = 0;
    /// For an exact form, its masked one. That may be itself.
    uint32_t masked = 0;
  };
  /// The exact form of each of a run's lines, in order.
  using Run = std::vector<uint32_t>;

  Run number(const Words& lines);

  const std::deque<Form>& forms() const { return forms_; }

  std::vector<Run> passed;
  /// By group, each cut off before its failure.
  std::vector<std::vector<Run>> failed;

private:
  uint32_t form_of(std::string_view text, bool is_masked);

  std::deque<Form> forms_;
  std::unordered_map<std::string_view, uint32_t> numbers_;
};

} // namespace bootfarm
