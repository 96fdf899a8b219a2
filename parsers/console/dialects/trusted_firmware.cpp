#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// Trusted Firmware-A.
Dialect trusted_firmware_dialect() {
  using enum FindingKind;
  return {
      .signs =
          {
              {Sign::loader_banner, R"(^NOTICE: +((?:BL\d+|SP_MIN): v\d.*))"},
              {Sign::firmware, R"(^NOTICE: +\w+: Built : )"},
          },
      .reports =
          {
              {fatal, R"(^ASSERT: (?:\S*/)?([^\s:]+\.[chS]:\d+)(?::(.*))?$)", R"(ASSERT at \1 \2)",
               keep_numbers},
              {fatal, R"((PANIC at PC|PANIC in EL3))", R"(\1)", seek_cause | may_continue},
              {fatal, R"((Unhandled (?:Interrupt )?Exception (?:in EL3|from (?:lower )?EL\d?)))",
               R"(\1)", may_continue},
              {fatal, R"(^BACKTRACE: START: (\w+))", R"(BACKTRACE in \1)",
               seek_cause | may_continue | seek_detail},
              {fatal, R"(^ERROR: +(Unhandled External Abort|Failed to load BL2 firmware))",
               R"(\1)"},
              {fatal, R"(^ERROR: +(BL2: Failed to load image(?: id \d+)?))", R"(\1)",
               keep_numbers | seek_detail},
          },
      .causes = {{R"(^ERROR: +(\S.*))", R"({}: \1)"}},
      .details = {{R"((PANIC at PC|PANIC in EL3))", R"(\1: {})", last_detail}},
      .detail_lines = 12,
      .excerpt_lines = 12};
}

} // namespace bootfarm
