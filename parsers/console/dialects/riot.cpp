#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect riot_dialect() {
  using enum FindingKind;
  using Test = event::TestResult::Kind;
  return {
      .signs = {{Sign::system_banner, R"((main\(\): This is RIOT!.*))"}},
      .tests = {{Test::suite_failed, R"((?:^|# )run \d+ failures [1-9])"}},
      .reports =
          {
              {fatal, R"((?:\S*/)?([^\s:]+:\d+) => (?:FAILED ASSERTION|\*\*\* RIOT kernel panic))",
               R"(RIOT kernel panic: FAILED ASSERTION at \1)", keep_numbers},
              {fatal, R"(\*\*\* RIOT kernel panic)", "RIOT kernel panic",
               seek_detail | may_continue},
          },
      // The cause stands by itself on the next line.
      .details = {{R"(RIOT kernel panic:\s*$)", "{}"},
                  {R"(^(?:# |.*RIOT kernel panic: )?(\w.*?)\.?$)", R"({}: \1)", last_detail}},
      .detail_lines = 3,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(\*\*\* (?:halted|rebooting))"};
}

} // namespace bootfarm
