#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// U-Boot and its SPL.
Dialect u_boot_dialect() {
  using enum FindingKind;
  using Test = event::TestResult::Kind;
  return {
      .signs =
          {
              // A reset may have cut the line before. Behind a blank or a quote, a program is only
              // naming it.
              {Sign::loader_banner,
               R"((?:^|[^\s="'(:]|(?:login:|[#$]) )(U-Boot (?:[STV]PL )?(?:20\d\d|1\.\d\.\d).*))"},
              {Sign::firmware,
               R"(^(?:Trying to boot from |DRAM:  ?\d|Hit any key to stop autoboot|Starting kernel \.\.\.))"},
              {Sign::version_command,
               R"(^(?:\S*[>#$]|barebox@.*:\S*|\S+ [#$]) +(?:version *$|dmesg\b|(?:.*[ ;|])?(?:strings |cbmem )))"},
              {Sign::handover, R"(^Starting kernel \.\.\.)"},
              // TI's K3 runs an SPL on each of two cores, and some of its chips reset once on
              // purpose.
              {Sign::chain_load,
               R"(^(?:Starting ATF on ARM64 core|Resetting on cold boot to workaround))"},
          },
      .tests = {{Test::suite_failed, R"(^Tests run: \d+, .*failures: [1-9])"}},
      .reports =
          {
              {fatal, R"(("(?:Synchronous Abort|Irq|Fiq|Error)\" handler, esr 0x[0-9a-f]+))",
               R"(\1)", keep_numbers},
              {fatal, R"(Synchronous Abort\S* handler)", R"("Synchronous Abort" handler)"},
              {fatal,
               R"((?:^|^\w+: {2,})(undefined instruction|software interrupt|prefetch abort|data abort|Hard fault|Memory management fault|Bus fault|Usage fault|General Protection|Page Fault|Machine check in kernel mode\.|Invalid Opcode \(Undefined Opcode\))$)",
               R"(\1)"},
              {fatal,
               R"((Unhandled exception: (?:Illegal instruction|Breakpoint|(?:Instruction|Load|Store/AMO) [a-z ]+)|Unhandled exception code: \d+)$)",
               R"(\1)", keep_numbers},
              {fatal, R"(^BUG at (?:\S*/)?([^\s/:]+):\d+/(\w+)\(\)!)", R"(BUG at \1 in \2)"},
              {fatal, R"(^Resetting CPU \.\.\.)", "Resetting CPU", may_continue},
              {fatal, R"(### ERROR ### Please RESET the board)", "Please RESET the board",
               seek_cause | may_continue},
              {fatal, R"(^[STV]PL: (failed to boot from all boot devices))", R"(SPL: \1)"},
          },
      .causes = {{R"(initcall.* failed (?:at .*)?\((err=-?\d+))", R"({}: initcall failed, \1)",
                  keep_numbers},
                 {R"((\S.*))", R"({}: \1)"}},
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(^resetting \.\.\.|Please RESET the board)"};
}

} // namespace bootfarm
