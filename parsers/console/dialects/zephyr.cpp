#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

/// As in "[00:01:02.345,678] <inf> app: ".
std::optional<MessagePrefix> find_zephyr_prefix(std::string_view line, size_t from) {
  static const Pattern stamp(R"(\[(\d{2,6}):(\d\d):(\d\d)\.(\d{3}),(\d{3})\] ?)");
  if (line.find(',', from) == std::string_view::npos ||
      line.find('[', from) == std::string_view::npos)
    return std::nullopt;
  const auto span = stamp.find(line, {from, line.size()});
  if (!span)
    return std::nullopt;
  const auto fields = stamp.groups(line.substr(span->begin));
  const auto number = [&](size_t field) {
    return static_cast<int64_t>(parse_integer(fields[field]).value_or(0));
  };
  return MessagePrefix{*span, number(1) * 1h + number(2) * 1min + number(3) * 1s + number(4) * 1ms +
                                  number(5) * 1us};
}

} // namespace

/// Zephyr, with ztest and MCUboot.
Dialect zephyr_dialect() {
  using enum FindingKind;
  using Test = event::TestResult::Kind;
  return {
      .signs =
          {
              {Sign::system_banner, R"(\*\*\* ((?:Booting|BOOTING) .+?) \*\*\*)"},
              // An older MCUboot has the same banner as the application.
              {Sign::chain_load,
               R"(Jumping to the first image slot|Bootloader chainload address|Attempting to boot slot)"},
          },
      .find_prefix = find_zephyr_prefix,
      .tests =
          {
              {Test::suite_began, R"(^Running (?:TESTSUITE|test suite) (\w+))"},
              {Test::suite_ended,
               R"(^(?:TESTSUITE|Test suite) \w+ succeeded|PROJECT EXECUTION SUCCESSFUL)"},
              {Test::suite_failed,
               R"(^(?:TESTSUITE|Test suite) (\w+) failed|^PROJECT EXECUTION FAILED|^TESTSUITE crashed)"},
              {Test::passed,
               R"((?:^|ztest: ) ?PASS - (\w+)(?: in [\d.]+ seconds)?$|^ - PASS - \[\w+\.(\w+)\])"},
              {Test::failed,
               R"((?:^|ztest: ) ?FAIL - (\w+) in [\d.]+ seconds|^ ?FAIL - (test_\w+)$|^ - (?:FAIL|FLAKY) - \[\w+\.(\w+)\])"},
          },
      .reports =
          {
              {fatal, R"(ASSERTION FAIL (\[.*\]) @ (?:\S*/)?([^\s:]+):\d+)",
               R"(ASSERTION FAIL \1 at \2)", seek_detail | keep_numbers},
              {fatal, R"(ASSERTION FAIL @ (?:\S*/)?(\S+))", R"(ASSERTION FAIL at \1)",
               seek_detail | keep_numbers},
              {fatal,
               R"(\*\*\*\*\* ([A-Z ]+ (?:FAULT|ABORT)|Kernel (?:OOPS|Panic)|Stack Check Fail)!? \*\*\*\*\*)",
               R"(\1)", seek_detail | may_continue},
              {fatal, R"(^(?:<err> os: |E: ) mcause: \d+, )", "exception", seek_detail},
              {fatal, R"(ZEPHYR FATAL ERROR)", "ZEPHYR FATAL ERROR", seek_detail | may_continue},
              {fatal, R"((Unable to find bootable image))", R"(MCUboot: \1)"},
          },
      .details =
          {
              // ztest provokes faults, and says so afterwards.
              {R"((?i)error expected as part of test case)", nullptr},
              {"Caught system error", "{}"},
              {"^ ?PASS - ", nullptr, after_previous},
              {R"((?:  |mcause: \d+, )((?:Data|Instruction) Access Violation|(?:Imp|P)recise data bus error|Division by zero|Unaligned memory access|Illegal [a-z ]*[a-z]|Attempt to execute undefined instruction|(?:Instruction|Load|Store/AMO) [a-z ]+))",
               R"({} (\1))"},
              {R"(ZEPHYR FATAL ERROR \d+: (.+?)(?: on CPU \d+)?$)", R"(\1: {})"},
              {R"(Current thread: \S+ \((.*)\))", R"({} in thread \1)", last_detail},
          },
      .detail_lines = 60,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(Halting system|Resetting system|^ ?(?:PASS|FAIL) - )",
      // A report ends by naming its thread, and the system may go on to another.
      .continues = [](FindingKind /*kind*/, std::string_view title, size_t /*taken_in*/) {
        return title.find(" in thread ") == std::string_view::npos;
      }};
}

} // namespace bootfarm
