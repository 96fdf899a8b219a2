#pragma once

#include "models/causes/clue.hpp"
#include "models/causes/transcripts.hpp"

namespace bootfarm {

/// Each group's best clues. If no failure has to do with its lines, the chance of any is at most
/// `alpha`.
std::vector<Clue> search_clues(const Transcripts& transcripts, double alpha);

} // namespace bootfarm
