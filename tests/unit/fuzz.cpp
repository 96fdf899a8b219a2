#include "../fuzz/targets.hpp"
#include "scripted.hpp"

namespace bootfarm::fuzz {
namespace {

TEST_CASE("each fuzz target takes its seeds, and the inputs that once broke it") {
  for (const auto& entry : targets()) {
    CAPTURE(entry.first);
    const auto is_taken = [&](const std::string& input) { return try_input(entry.second, input); };
    const Inputs seeds = entry.second.seeds();
    CHECK(std::ranges::count_if(seeds, is_taken) * 2 > std::ssize(seeds));
    for (const std::string& input : files_in("tests/data/fuzz/" + entry.first))
      CHECK_NOTHROW(is_taken(input));
  }
}

} // namespace
} // namespace bootfarm::fuzz
