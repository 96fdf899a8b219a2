#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect opensbi_dialect() {
  using enum FindingKind;
  return {
      .signs =
          {
              {Sign::loader_banner, R"(^(OpenSBI v\d.*))"},
              {Sign::firmware, R"(^Platform Name +: )"},
          },
      .reports =
          {
              {fatal, R"(sbi_trap_error: hart\d+: (?:trap\d+: )?([a-z ]+) \(error -?\d+\))",
               R"(sbi_trap_error: \1)", seek_detail},
              {fatal, R"(^(init_\w+boot: [\w ]+ failed) \(error -?\d+\))", R"(\1)"},
              {fatal, R"(^ASSERT: \S+/(\w+)\(\): (Assertion .* failed))", R"(\2 in \1)",
               keep_numbers},
          },
      .details = {{R"(mcause=0x0*([0-9a-f]+))", R"({}, mcause \1)", keep_numbers | last_detail}},
      .detail_lines = 6,
      .excerpt_lines = 6};
}

} // namespace bootfarm
