#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect barebox_dialect() {
  using enum FindingKind;
  return {
      .signs = {{Sign::loader_banner, R"(^(barebox 20\d\d.*))"}},
      .reports =
          {
              {fatal,
               R"(^unable to handle (NULL pointer dereference|stack overflow|paging request) at address 0x)",
               R"(unable to handle \1)", seek_detail},
              {fatal, R"(^(\S.* exception) \(ESR 0x[0-9a-f]+\) at 0x)", R"(\1)", seek_detail},
              {fatal, R"(^(?:PANIC|panic): (unhandled exception))", R"(\1)",
               seek_detail | may_continue},
          },
      .details = {{R"(^\[<[0-9a-f]+>\] \((?:unwind_backtrace|dump_stack|v?panic|do_\w+)\b)", "{}"},
                  {R"(^\[<[0-9a-f]+>\] \(([A-Za-z_]\w*)[\w.]*\+0x)", R"({} in \1)", last_detail}},
      .detail_lines = limits::excerpt_lines,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(Please RESET the board)"};
}

} // namespace bootfarm
