#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// The signals of LAVA's test shell.
Dialect lava_dialect() {
  using Test = event::TestResult::Kind;
  return {
      .tests = {
          {Test::passed,
           R"(<LAVA_SIGNAL_TESTCASE (?:[^>]* )?(?i:TEST_CASE_ID=([^\s>]+) (?:[^>]* )?RESULT=pass|RESULT=pass (?:[^>]* )?TEST_CASE_ID=([^\s>]+))\b)"},
          {Test::failed,
           R"(<LAVA_SIGNAL_TESTCASE (?:[^>]* )?(?i:TEST_CASE_ID=([^\s>]+) (?:[^>]* )?RESULT=fail|RESULT=fail (?:[^>]* )?TEST_CASE_ID=([^\s>]+))\b)"},
          {Test::failed, R"(<LAVA_SIGNAL_TESTRAISE ([^>]+)>|<LAVA_TEST_RUNNER (INSTALL_FAIL)>)"},
          {Test::suite_began, R"(<LAVA_SIGNAL_STARTRUN ([^\s>]+))"},
          {Test::suite_ended, R"(<LAVA_SIGNAL_ENDRUN )"},
      }};
}

} // namespace bootfarm
