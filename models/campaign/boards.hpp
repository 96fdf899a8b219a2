#pragma once

#include "models/campaign/totals.hpp"

namespace bootfarm {

struct BoardFigures {
  std::string name;
  BoardCounts counts;
  /// Its stand kept failing, so the others took its runs.
  bool is_set_aside = false;
  /// It fails more often than the others, by more than chance explains.
  bool fails_more = false;
  /// The others' runs together.
  Trials others;
};

/// Of a pool whose boards are all alike, one is singled out with a chance of 1 − `confidence`.
std::vector<BoardFigures> describe_boards(const std::map<std::string, BoardCounts>& boards,
                                          double confidence);

} // namespace bootfarm
