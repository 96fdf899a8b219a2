#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect op_tee_dialect() {
  using enum FindingKind;
  using Test = event::TestResult::Kind;
  return {
      .signs = {{Sign::loader_banner, R"(^I/TC: +(OP-TEE version: .*))"}},
      .tests = {{Test::passed, R"(^  (regression_\d+) OK$)"},
                {Test::failed, R"(^  (regression_\d+) FAILED$)"}},
      .reports =
          {
              {fatal, R"(^E/TC:.*\b(assertion '.*' failed) at \S+(?: <(\w+)>)?)",
               R"(OP-TEE: \1 \2)", keep_numbers},
              {fatal, R"(^E/TC:.*\b(Core \w+-abort) at address)", R"(OP-TEE: \1)"},
              {fatal, R"(^E/TC:.*\b(Panic(?: '.*')?) at (?:\S*/)?([^\s:]+):\d+(?: <(\w+)>)?)",
               R"(OP-TEE: \1 at \2 \3)", may_continue},
              {fatal, R"(^E/TC:.* Panic$)", "OP-TEE: Panic", may_continue},
              // These end only a trusted application.
              {crash, R"(^E/TC:.*\b(TA panicked with code 0x[0-9a-f]+|User (?:mode|TA) \w+-abort))",
               R"(OP-TEE: \1)", keep_numbers | seek_detail},
          },
      .details = {{R"(Status of TA ([0-9a-f-]{36}))", R"({} in \1)", keep_numbers | last_detail}},
      .detail_lines = limits::excerpt_lines,
      .excerpt_lines = limits::excerpt_lines,
      .continues = [](FindingKind kind, std::string_view /*title*/, size_t taken_in) {
        return kind == fatal && taken_in == 0;
      }};
}

} // namespace bootfarm
