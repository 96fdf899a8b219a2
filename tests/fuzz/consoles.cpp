// Consoles and KTAP, live and saved.

#include "models/statistics/random.hpp"
#include "models/temporal/record.hpp"
#include "models/text.hpp"
#include "parsers/console/boot_splitter.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "reports/log_report.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

constexpr auto login_profile = R"(
stage = [{name = "kernel", marker = 'Linux version \d', deadline = "5s"},
         {name = "init", markers = ['^Run \S+ as init', 'process$'], deadline = "5s"},
         {name = "login", marker = 'login: ', deadline = "5s", send = "root\nsecret\n"},
         {name = "ready", marker = '# $|SYSTEM READY', deadline = "5s"}]
console = {forbid = ['expired'], allow = ['harmless'], fail_on = ["warning"]}
checks.commands = {proc = "true"}
)";

constexpr auto log_profile = R"(
stage = [{name = "start", marker = 'Linux version|Booting|U-Boot', deadline = "30s", send = " ", repeat = "1s"},
         {name = "kernel", marker = 'Linux version', deadline = "30s", optional = true},
         {name = "ready", marker = 'login: $|ready', deadline = "60s"}]
console = {allow = ['harmless'], settle = "5s"}
rule = [{name = "halt", pattern = 'Halting'}]
)";

constexpr auto checks_profile = R"(
stage = [{name = "ready", marker = 'READY', deadline = "5s"}]
checks = {require = ["fork"], ignore = ["flaky"]}
)";

std::string report_of(const Judge& judge, const ConsoleRules& rules) {
  const JudgedLog log{"log", judge.outcome(), judge.findings()};
  const std::string text = text_report(log, rules.profile.stage_names());
  expect(text == printable(text), "a report is safe for a terminal");
  return json_report(log, rules.profile.stage_names());
}

/// Time passes at each CR, so that the cuts do not change when a byte arrives.
std::string judge_live(const ConsoleRules& rules, std::string_view bytes, size_t longest_read) {
  Random random(id_of_name(bytes));
  Judge judge(rules, true);
  Duration now{};
  while (!bytes.empty()) {
    const size_t length = std::min({1 + random.below(longest_read), bytes.size(),
                                    std::min(bytes.find('\r'), bytes.size()) + 1});
    judge.add({{StreamItem::Kind::bytes, {now}, std::string(bytes.substr(0, length))}});
    now += bytes[length - 1] == '\r' ? 300ms : 0ms;
    bytes.remove_prefix(length);
  }
  judge.add({{StreamItem::Kind::exit, {now}}});
  return report_of(judge, rules);
}

template <const auto& text>
void take_console(std::string_view input) {
  static const ConsoleRules rules(read_profile({"fuzz.toml", text}));
  expect(judge_live(rules, input, 16) == judge_live(rules, input, limits::mib),
         "the result does not depend on how the bytes are cut");
  Judge judge(rules, false);
  SavedLog log(rules);
  judge.add(log.feed(input));
  judge.add(log.finish());
  report_of(judge, rules);
}

Inputs console_seeds() {
  Inputs seeds = files_in("tests/data/consoles", ".log");
  std::ranges::move(files_in("tests/data/reports"), std::back_inserter(seeds));
  seeds.insert(
      seeds.end(),
      {"<6>[    0.000000][    T0] Linux version 6.1\r\n[    0.5] Run /init as init process\r\n"
       "box login: \rroot\r\nPassword: \r\r\n# \rsh -c true </dev/null; echo "
       "bootfarm-check:1:$?:\r\n"
       "bootfarm-check:1:0:\r\n",
       "Linux version 6\nRun /init as init process\n[  OK  ] Started a.\nbox login: "
       "\rroot\r\nPassword: \rsecret\r\n\r\r\r\r\r"
       "\r\n# \x1b[6n\rPAGER=cat SYSTEMD_PAGER=cat sh - \r<=cat sh -c true\r\n--More--\r\x1b]0;a[  "
       "  1.000000] b\r\n\a"
       "bf-check:1:0:\r\n# [  OK  ] Started b.\r\n",
       "[2025-01-02 11:59:59.250 PM] \x1b[0;31m[FAILED]\x1b[0m Failed to start a.service - A.\n"
       "See 'systemctl status a.service'\n[ **  ] A start job is running for b (1s / 9s)\n"
       "sysrq: Show Blocked State\ntask:init state:D\n read_it+0x10/0x20\n",
       R"(- {"dt": "2025-01-02T03:04:05.678", "lvl": "target", "msg": "Linux version 6.1"})"});
  return seeds;
}

/// Splits a log into its boots, as `check` does.
void take_saved_log(std::string_view input) {
  static const ConsoleRules rules(read_profile({"fuzz.toml", log_profile}));
  std::string passed_on;
  BootSplitter splitter(
      rules,
      {[&](const Judge& /*judge*/, std::string_view lines) { passed_on += lines; },
       [](const Judge& judge, uint64_t /*before*/, bool /*is_last*/) { report_of(judge, rules); },
       [] {}});
  splitter.feed(input);
  splitter.finish();
  LogLines lines;
  const std::string whole = lines.feed(input);
  expect(passed_on == whole + lines.finish(), "each line belongs to one boot");
}

void take_dialects(std::string_view input) {
  take_console<log_profile>(input);
  take_saved_log(input);
}

Inputs dialect_seeds() {
  Inputs seeds = files_in("tests/data/field", ".log");
  for (const std::string& file : files_in("tests/data/dialects", ".txt"))
    for (size_t at = 0, end = 0; at < file.size(); at = end + 1)
      seeds.push_back(
          file.substr(at, (end = std::min(file.find("\n== ", at), file.size())) - at + 1));
  return seeds;
}

Inputs ktap_seeds() {
  return {"TAP version 13\n1..3\nok 1 - fork\nnot ok 2 flaky\nok 3 pipe # SKIP none\nREADY\n",
          "[    0.1] KTAP version 1\n[    0.1] 1..1\n[    0.2]     KTAP version 1\n"
          "[    0.2]     # Subtest: list\n[    0.2]     1..2\n[    0.3]     ok 1 fork\n"
          "[    0.3]     not ok 2 add # XFAIL\n[    0.4] ok 1 list\nREADY\n",
          "TAP version 14\n    1..1\n    ok 1\nok 1 a \\# b\n  ---\n  not ok 1\n  "
          "...\n1..1\nRunning TESTSUITE a\n FAIL - flaky in 0.1 seconds\nREADY\n",
          "# selftests: net: a\n# 1..1\n# not ok 1 b # TODO\nok 1 fork\n1..1\ntest[12]: Bail out! "
          "no\n"};
}

} // namespace

const Target console{take_console<login_profile>, console_seeds};
const Target dialects{take_dialects, dialect_seeds};
const Target ktap{take_console<checks_profile>, ktap_seeds};

} // namespace bootfarm::fuzz
