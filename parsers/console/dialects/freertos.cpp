#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// FreeRTOS prints nothing itself. These are the lines of its demos' hooks, and their usual
/// variants.
Dialect freertos_dialect() {
  using enum FindingKind;
  return {
      .reports = {
          {fatal, R"(^ASSERT! Line (\d+),? (?:of )?file (?:\S*[/\\])?([^\s,]+))",
           R"(ASSERT at \2:\1)", keep_numbers},
          {fatal, R"(^vAssertCalled\W+(?:\S*[/\\])?([^\s,:]+)\W+(?:line )?(\d+))",
           R"(vAssertCalled at \1:\2)", keep_numbers},
          {fatal,
           R"((?i)^\W*(?:FreeRTOS:? )?(configASSERT\b.*\b(?:failed|line)\b.*|assert(?:ion)? failed:? (?:in file|in|at|file) \S+\.[ch]\W+line \d+))",
           R"(\1)", keep_numbers},
          // newlib's and picolibc's assert().
          {fatal, R"(assertion "(.*)\" failed: file "(?:[^"]*/)?([^"]*)\")",
           R"(assertion "\1" failed in \2)", keep_numbers},
          {fatal,
           R"((?i)^\W*(?:(?:ERROR|FATAL|FreeRTOS)\W+)?(stack overflow(?: detected)?(?: in task|: task| in ).*)|^(?:ERROR|FATAL)\W+(stack overflow\b.*))",
           R"(\1\2)"},
          {fatal,
           R"(^\W*(?:(?:ERROR|FATAL|FreeRTOS)\W+)?(Malloc [Ff]ailed|vApplication(?:MallocFailed|StackOverflow)Hook(?:: .+)?)\W*$)",
           R"(\1)"},
          {fatal,
           R"((?i)^\W*(?:In )?(HardFault|Hard Fault|BusFault|Bus Fault|UsageFault|Usage Fault|MemManage Fault)(?:[_ ]Handler| occurred| detected| exception)?(?:\W*$|[:!]| at ))",
           R"(\1)", aftermath},
          {fatal, R"(Calling prvGetRegistersFromStack\(\) from fault handler)", "HardFault"},
      }};
}

} // namespace bootfarm
