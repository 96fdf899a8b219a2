#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

/// As in "I (1234) app: ", in milliseconds, or "I (00:00:01.234) app: ".
std::optional<MessagePrefix> find_esp_prefix(std::string_view line, size_t from) {
  static const Pattern stamp(
      R"(([EWIDV] \((?:(\d\d):(\d\d):(\d\d)\.)?(\d{1,10})\) )\w[\w .-]{0,31}:)");
  const auto span = line.find(") ", from) != std::string_view::npos
                        ? stamp.find(line, {from, line.size()})
                        : std::nullopt;
  if (!span)
    return std::nullopt;
  const auto fields = stamp.groups(line.substr(span->begin));
  const auto number = [&](size_t field) {
    return static_cast<int64_t>(parse_integer(fields[field]).value_or(0));
  };
  return MessagePrefix{{span->begin, span->begin + fields[1].size()},
                       number(2) * 1h + number(3) * 1min + number(4) * 1s + number(5) * 1ms};
}

} // namespace

Dialect esp_idf_dialect() {
  using enum FindingKind;
  using Test = event::TestResult::Kind;
  return {.signs =
              {
                  {Sign::system_banner, R"(^(rst:0x)[0-9a-f]+ \()"},
                  {Sign::system_banner, R"(ESP-IDF .*(2nd stage bootloader))"},
                  // The first ESP32 resets once at power-on.
                  {Sign::chain_load, R"(^flash read err, 1000)"},
              },
          .find_prefix = find_esp_prefix,
          // Unity's.
          .tests =
              {
                  {Test::passed, R"(^\S+:\d+:(.+):PASS$)"},
                  {Test::failed, R"(^\S+:\d+:(.+?):FAIL(?::|$))"},
                  {Test::suite_failed, R"(^\d+ Tests [1-9]\d* Failures \d+ Ignored)"},
              },
          .reports =
              {
                  {fatal, R"(Guru Meditation Error: Core +\d+ panic'ed \((.*?)(?: on CPU\d)?\))",
                   R"(Guru Meditation Error: \1)", seek_detail | may_continue},
                  {fatal, R"(Guru Meditation Error)", "Guru Meditation Error", may_continue},
                  {fatal, R"(\*\*\*ERROR\*\*\* A (stack overflow in task .+) has been detected)",
                   R"(\1)"},
                  {fatal, R"(^ESP_ERROR_CHECK failed: esp_err_t (?:0x\w+ \((\w+)\)|(0x\w+)))",
                   R"(ESP_ERROR_CHECK failed: \1\2)", seek_detail | keep_numbers},
                  {fatal, R"(^(CORRUPT HEAP): )", R"(\1)"},
                  {fatal, R"(^assert failed: (\w+) \S+:\d+ (\(.*\)))", R"(assert failed: \1 \2)",
                   may_continue | keep_numbers},
                  {fatal, R"(^(assert failed): 0x|^(abort\(\) was called) at PC)", R"(\1\2)",
                   may_continue},
                  {fatal, R"((Brownout detector was triggered|Stack smashing protect failure))",
                   R"(\1)"},
                  // By default the application goes on.
                  {hung_task, R"(task_wdt: (Task watchdog got triggered))", R"(\1)", seek_detail},
              },
          .details =
              {
                  {R"(Stack canary watchpoint triggered \((.*?)\)|^Detected in task "(.*?)\")",
                   R"({}, stack overflow in task \1\2)", last_detail},
                  {R"(^func: (\w+))", R"({} in \1)", last_detail},
                  {R"(task_wdt: CPU \d: IDLE)", "{}"},
                  {R"(task_wdt: CPU \d: (.+))", R"({} by \1)", last_detail},
              },
          .detail_lines = 12,
          .excerpt_lines = limits::excerpt_lines,
          .last_line = R"(^(?:Rebooting\.\.\.|CPU halted|ELF file SHA256))",
          .continues = [](FindingKind kind, std::string_view /*title*/, size_t /*taken_in*/) {
            return kind == fatal;
          }};
}

} // namespace bootfarm
