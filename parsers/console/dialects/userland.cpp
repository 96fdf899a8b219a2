#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// Programs that crash under Linux.
Dialect userland_dialect() {
  using enum FindingKind;
  return {
      .reports =
          {
              // The kernel's word, on x86 and PowerPC, arm64, RISC-V, Arm and MIPS.
              {crash,
               R"((?:^|: )(\S.{0,15})\[\d+\]:? (segfault|bus error|illegal instruction)(?: \(\d+\))? at [0-9a-f]+ n?ip (?:.* in ([^\s\[]+)\[)?)",
               R"(\1: \2 \3)", keep_numbers},
              {crash,
               R"(traps: (.+?)\[\d+\] (?:trap )?(general protection|divide error|invalid opcode|stack segment|alignment check|int3 ip)\b)",
               R"(\1: \2)", keep_numbers},
              {crash,
               R"((?:^|: )(\S.{0,15})\[\d+\]: (unhandled (?:exception|signal \d+ |level \d [a-z ]+fault|alignment fault))(?:.* in ([^\s\[]+)\[)?)",
               R"(\1: \2 \3)", keep_numbers},
              {crash, R"((\S+): (unhandled page fault) \(\d+\) at 0x)", R"(\1: \2)", keep_numbers},
              {crash, R"(do_page_fault\(\): sending (SIG[A-Z]+) to (.+?) for invalid)", R"(\2: \1)",
               keep_numbers},
              {crash, R"(potentially unexpected fatal signal ([4678]|11)\b)", R"(fatal signal \1)",
               keep_numbers | aftermath | seek_detail | fatal_signal},
              // The C libraries', the loader's and the runtimes'.
              {crash, R"(\*\*\* ((?:stack smashing|buffer overflow) detected) \*\*\*)", R"(\1)"},
              {crash,
               R"((?:^|: )(free\(\): (?:invalid|double free) .*|munmap_chunk\(\): invalid pointer|double free or corruption.*|malloc\(\): (?:corrupted|unaligned|invalid) .*|corrupted (?:size vs\. prev_size|double-linked list)))",
               R"(\1)"},
              {crash, R"((\S+): (?:\S*/)?([^\s:]+):\d+: .*: (Assertion `.*' failed))",
               R"(\1: \3 in \2)", keep_numbers},
              // U-Boot's has no program before it.
              {fatal, R"(^(?:\S*/)?([^\s:]+):\d+: \w+: (Assertion `.*' failed))", R"(\2 in \1)",
               keep_numbers},
              {crash, R"(^(Assertion failed: .*) \((?:\S*/)?([^\s:]+): \w+: \d+\)$)", R"(\1 in \2)",
               keep_numbers},
              {crash, R"((?:\S*/)?(\S+): error while loading shared libraries: (\S+):)",
               R"(\1: error while loading shared libraries: \2)", keep_numbers},
              {crash,
               R"((Error loading shared library [^\s:]+|Error relocating \S+ \S+ symbol not found|symbol lookup error: .*undefined symbol: \w+))",
               R"(\1)", keep_numbers},
              {crash,
               R"(^panic: (runtime error: [a-z ]+)|^thread '.*'(?: \(\d+\))? (panicked at [^:]+))",
               R"(\1\2)"},
              {crash, R"(type=1701 .*comm="([^"]+)\".* sig=([4678]|11)\b)", R"(\1: signal \2)",
               keep_numbers | aftermath},
              {crash, R"((terminate called after throwing an instance of .*))", R"(\1)"},
              {crash, R"(==\d+==ERROR: (\w+Sanitizer: [\w-]+))", R"(\1)"},
              // The shell's.
              {crash,
               R"(: line \d+: +\d+ (Segmentation fault|Bus error|Illegal instruction|Aborted|Floating point exception) +(?:\(core dumped\) +)?(?:\S*/)?(\S*))",
               R"(\2: \1)", aftermath},
              {crash,
               R"((?:^|: )(Segmentation fault|Bus error|Illegal instruction|Floating point exception)(?: \(core dumped\))?$|^(Aborted) \(core dumped\)$)",
               R"(\1\2)", aftermath},
          },
      // The register dump below a fatal signal names the program.
      .details = {{R"(\bPID: \d+ Comm: (.{1,15}?) (?:Kdump|Not tainted|Tainted))", R"(\1: {})",
                   keep_numbers}},
      .detail_lines = 80};
}

} // namespace bootfarm
