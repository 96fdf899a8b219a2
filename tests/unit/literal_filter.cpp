#include "parsers/literal_filter.hpp"

#include <doctest/doctest.h>
#include "models/statistics/random.hpp"

namespace bootfarm {
namespace {

TEST_CASE("the literal filter never clears a text that RE2 would match") {
  const std::array<std::string, 14> pieces{
      "boots", "BOOTS", "ready", "(?i)", "(up|down now)", "(?:failed)?", "[Kk]ernel",
      ".*",    "\\d+",  "|",     " ",    "\\[ok\\]",      "x{2,3}",      "[^a]"};
  const std::array<std::string, 12> words{"boots",  "BOOTS",  "Ready", "ready", "up",   "down now",
                                          "failed", "Kernel", "42",    " ",     "[ok]", "xx"};
  Random random(5);
  int matched = 0;
  int cleared = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string source;
    for (uint64_t left = 1 + random.below(4); left > 0; --left)
      source += pieces.at(random.below(pieces.size()));
    LiteralFilter filter;
    if (!filter.add(source))
      continue;
    const Pattern pattern(source);
    for (int sample = 0; sample < 40; ++sample) {
      std::string text;
      for (uint64_t left = random.below(6); left > 0; --left)
        text += words.at(random.below(words.size()));
      matched += pattern.matches(text) ? 1 : 0;
      cleared += filter.may_match(text) ? 0 : 1;
      if (pattern.matches(text) && !filter.may_match(text))
        FAIL(source, " matches ", text);
    }
  }
  CHECK(matched > 1000);
  CHECK(cleared > 10000);
}

} // namespace
} // namespace bootfarm
