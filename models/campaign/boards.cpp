#include "models/campaign/boards.hpp"

#include "models/limits.hpp"
#include "models/statistics/two_samples.hpp"

namespace bootfarm {

std::vector<BoardFigures> describe_boards(const std::map<std::string, BoardCounts>& boards,
                                          double confidence) {
  Trials all;
  for (const auto& [name, counts] : boards)
    all = {all.passed + counts.trials.passed, all.failed + counts.trials.failed};
  std::vector<BoardFigures> figures;
  for (const auto& [name, counts] : boards) {
    const Trials others{all.passed - counts.trials.passed, all.failed - counts.trials.failed};
    const bool fails_more =
        counts.trials.failed > 0 && others.total() > 0 &&
        fisher_p(others, counts.trials) * static_cast<double>(boards.size()) <= 1 - confidence;
    figures.push_back({name, counts,
                       boards.size() > 1 && counts.errors_in_a_row >= limits::board_errors,
                       fails_more, others});
  }
  return figures;
}

} // namespace bootfarm
