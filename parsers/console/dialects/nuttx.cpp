#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect nuttx_dialect() {
  using enum FindingKind;
  return {
      .signs =
          {
              {Sign::system_banner, R"(^(NuttShell \(NSH\).*))"},
              // Each session of the shell has the banner.
              {Sign::version_command, R"(^nsh> (?:exit|nsh|sh)\b)"},
          },
      .reports =
          {
              {fatal,
               R"(Assertion failed(?: CPU\d+)?( .*?)?:? at file: ?(?:\S*/)?([^\s:]*)(?::| line: )(\d+)(?: task(?:\(CPU\d+\))?: (\S+))?)",
               R"(Assertion failed\1 at \2:\3 in \4)", keep_numbers | may_continue},
              {fatal, R"(PANIC!!! ([A-Za-z ]+))", R"(PANIC!!! \1)", seek_detail | may_continue},
              {fatal, R"(riscv_exception: EXCEPTION: ([^.]+)|xtensa_user_panic: (User Exception))",
               R"(\1\2)", seek_detail},
          },
      .details = {{R"(Assertion failed.* at file:.* task(?:\(CPU\d+\))?: (\S+))",
                   R"({}: Assertion failed in \1)", last_detail}},
      .detail_lines = limits::excerpt_lines,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(^NuttShell )"};
}

} // namespace bootfarm
