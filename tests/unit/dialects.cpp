#include <fmt/format.h>

#include "../fuzz/targets.hpp"
#include "parsers/console/boot_splitter.hpp"
#include "scripted.hpp"

// The logs are put together for reading, and not for speed.
// NOLINTBEGIN(performance-inefficient-string-concatenation)
namespace bootfarm {
namespace {

using namespace scripted;

struct JudgedBoot {
  Outcome outcome;
  std::vector<Finding> findings;
};

std::vector<JudgedBoot> boots_in(const ConsoleRules& rules, const std::string& log) {
  std::vector<JudgedBoot> boots;
  BootSplitter splitter(rules, {[](auto&&...) {},
                                [&](const Judge& judge, auto...) {
                                  boots.push_back({judge.outcome(), judge.findings()});
                                },
                                [] {}});
  splitter.feed(log);
  splitter.finish();
  return boots;
}

/// The verdict of each boot of a saved log.
std::string verdicts(const Profile& by, const std::string& log) {
  Words all;
  for (const JudgedBoot& boot : boots_in(ConsoleRules(by), log))
    all.push_back(verdict(boot.outcome));
  return fmt::format("{}", fmt::join(all, " "));
}

Profile with_stages(const Words& markers, const std::string& more = {}) {
  std::string text;
  for (size_t i = 0; i < markers.size(); ++i)
    text +=
        fmt::format("[[stage]]\nname = 's{}'\nmarker = '{}'\ndeadline = '10s'\n", i, markers[i]);
  return read_profile({"test.toml", text + more});
}

TEST_CASE("each dialect's samples give their findings, and each new report has a sample") {
  const ConsoleRules rules(Profile{});
  std::string all_samples;
  for (const std::string& file : fuzz::files_in("tests/data/dialects", ".txt"))
    for (size_t at = 0; at < file.size();) {
      const size_t body = file.find('\n', at) + 1;
      const size_t end = std::min(file.find("\n== ", body), file.size() - 1) + 1;
      Words found;
      const auto boots = boots_in(rules, file.substr(body, end - body));
      for (const Finding& finding : boots.at(0).findings)
        found.push_back(fmt::format("{}: {}", name_of(finding.kind), finding.signature));
      CHECK(fmt::format("== {}\n", fmt::join(found.empty() ? Words{"nothing"} : found, " | ")) ==
            file.substr(at, body - at));
      // An editor or a terminal may pad each line with blanks.
      const auto padded =
          boots_in(rules, Pattern("\n").replace(file.substr(body, end - body), "  \n"));
      CHECK_MESSAGE(std::ranges::equal(padded.at(0).findings, boots.at(0).findings, {},
                                       &Finding::signature, &Finding::signature),
                    file.substr(at, body - at));
      all_samples += file.substr(body, end - body);
      at = end;
    }
  for (const std::string& log : fuzz::files_in("tests/data/field", ".log"))
    all_samples += log;
  std::set<std::string> exercised;
  LineAssembler([&](const Line& line) {
    for (const Dialect& dialect : dialects())
      for (const Dialect::Report& report : dialect.reports)
        if (line.find(Pattern::built_in(report.pattern)))
          exercised.insert(report.pattern);
  }).feed(all_samples, {});
  // The kernel's own reports are in tests/data/reports, and on real guests.
  for (const Dialect& dialect : std::span(dialects()).subspan(1))
    for (const Dialect::Report& report : dialect.reports)
      CHECK_MESSAGE(exercised.contains(report.pattern), std::string(report.pattern));
}

TEST_CASE("every pattern of a dialect has a word, or is for a line that is too short for one") {
  CHECK(fmt::format("{}", fmt::join(wordless_patterns(), "\n")) == "^FAIL$");
}

TEST_CASE("allow excuses the death of firmware or an RTOS, and a rule names it") {
  const std::string log =
      "E: ***** MPU FAULT *****\nE: >>> ZEPHYR FATAL ERROR 2: Stack overflow on CPU 0\n"
      "E: Current thread: 0x20000410 (sampler)\nREADY\n";
  CHECK(verdicts(with_stages({"READY"}), log) == "panic");
  CHECK(verdicts(with_stages({"READY"}, "[console]\nallow = ['sampler']"), log) == "pass");
  CHECK(judge(with_stages({"READY"}, "[[rule]]\nname = 'died'\npattern = 'FATAL ERROR'"),
              {bytes(1s, log)})
            .signature == "died");
}

TEST_CASE("a network that fails is no fault of an image that has no card") {
  const std::string log = "Starting network: Waiting for interface eth0... timeout!\nFAIL\nREADY\n";
  const std::string target = "[target]\narch = 'aarch64'\nkernel = 'Image'\n";
  CHECK(verdict(with_stages({"READY"}, target), log) == "pass");
  CHECK(verdict(with_stages({"READY"}, target + "network = true"), log) == "forbidden_message");
  CHECK(verdict(with_stages({"READY"}), log) == "forbidden_message");
}

const std::string loader =
    "U-Boot SPL 2024.01 (Jan 10 2024 - 10:00:00 +0000)\nTrying to boot from MMC1\n"
    "U-Boot 2024.01 (Jan 10 2024 - 10:00:00 +0000)\nDRAM:  1 GiB\n";
const std::string zephyr = "*** Booting Zephyr OS build v3.7.0 ***\n";
const std::string early = "[    0.000000] Linux version 6.6\n[    0.900000] smp: up\n";

TEST_CASE("a reset fails a boot, however it shows") {
  const Profile login = with_stages({"login: "});
  const std::string restart = "[    3.000000] reboot: Restarting system\n";
  for (const std::string& log :
       {loader + "Starting kernel ...\n" + loader, loader + restart,
        loader + "=> version\nStarting kernel ...\nU-Boot 2023.10 (Oct 01 2023 - 10:00:00 +0000)\n",
        zephyr + "<inf> app: firmware version 1.2\n" + zephyr,
        early + "[    1.000000] printk: console [ttyS0] enabled\n" + early +
            "[    1.100000] printk: console [ttyS0] enabled\n",
        to_init + loader, early + "[    1.000000] a\n" + early + "[    1.100000] a\n",
        early + "[    1.000000] a\n" + early + early,
        std::string("Linux version 6\nsmp: up\nLinux version 6\n"), zephyr + "probing\n" + zephyr,
        std::string("rst:0x1 (POWERON_RESET),boot:0x13\nrst:0xc (SW_CPU_RESET),boot:0x13\n"),
        std::string("NOTICE:  BL2: v2.8(release):v2.8\nNOTICE:  BL2: v2.8(release):v2.8\n"),
        std::string("OpenSBI v1.3\nPlatform Name : virt\nOpenSBI v1.3\n"),
        std::string("barebox 2024.01.0 #1\nBoard: a\nbarebox 2024.01.0 #1\n"), restart}) {
    CHECK_MESSAGE(verdicts(login, log + "login: ").starts_with("reboot"), log);
    CHECK_MESSAGE(verdict(login, log + "login: ") == "reboot", log);
  }
  const Profile settling = with_stages({"login: "}, "[console]\nsettle = '20s'");
  for (const std::string& rest : {restart, loader.substr(0, loader.find('\n') + 1)}) {
    CHECK_MESSAGE(verdicts(settling, to_init + "login: \n" + rest).starts_with("reboot"), rest);
    CHECK_MESSAGE(verdict(judge(settling, {bytes(1s, to_init + "login: \n"), bytes(9s, rest),
                                           at(30s)})) == "reboot",
                  rest);
  }
}

TEST_CASE("a banner that is only shown again is no reset") {
  const std::string banner = "U-Boot 2024.01 (Jan 10 2024 - 10:00:00 +0000)\n";
  for (const std::string& log :
       {loader + "=> version\n" + banner,
        loader + "Starting kernel ...\nI/TC: OP-TEE version: 4.1.0\n",
        loader + to_init + "[    5.000000] PM: suspend entry (deep)\n" + loader +
            "[    5.100000] PM: suspend exit\n",
        loader + "Starting ATF on ARM64 core...\n" + loader, loader + to_init + banner,
        loader + to_init + "loader: " + banner,
        zephyr + "I: Jumping to the first image slot\n" + zephyr, to_init + zephyr,
        early + "[    1.000000] a\n" + early + "[    1.000000] a\n[    1.100000] b\n",
        std::string("NuttShell (NSH) NuttX-12\nnsh> exit\nNuttShell (NSH) NuttX-12\n")}) {
    CHECK_MESSAGE(verdicts(with_stages({"login: "}), log + "login: ") == "pass", log);
    CHECK_MESSAGE(verdict(with_stages({"login: "}), log + "login: ") == "pass", log);
  }
  CHECK(verdict(with_stages({"Booting Zephyr", "up"}),
                zephyr + "I: Jumping to the first image slot\n" + zephyr + "up") == "pass");
  CHECK(verdict(with_stages({"up"}, "[console]\nallow = ['Booting Zephyr']"),
                zephyr + zephyr + "up") == "pass");
  CHECK(verdict(with_stages({"Linux version", "updated", "Linux version", "login: "}),
                loader + to_init + "updated\n[    3.000000] reboot: Restarting system\n" + loader +
                    to_init + "login: ") == "pass");
}

TEST_CASE("what is left of the boot before is not this boot's, but a death is never lost") {
  const Profile login = with_stages({"Linux version", "login: "});
  const std::string boot = loader + to_init + "login: ";
  for (const char* leftover :
       {"login: \n", "[  812.000000] usb 1-1: USB disconnect\n",
        "[FAILED] Failed to start a.service - A.\n[  812.400000] reboot: Power down\n"}) {
    CHECK_MESSAGE(verdicts(login, leftover + boot) == "pass", leftover);
    CHECK_MESSAGE(verdict(login, leftover + boot) == "pass", leftover);
  }
  const std::string panic = "[    2.000000] Kernel panic - not syncing: x\n";
  CHECK(verdicts(login, panic + boot) == "panic pass");
  CHECK(verdict(login, panic + boot) == "panic");
  CHECK(verdicts(login, "[    2.000000] BUG: x\n" + boot) == "forbidden_message pass");
  CHECK(verdict(login, "[    2.000000] BUG: x\n" + boot) == "forbidden_message");
  CHECK(verdict(judge(login, {bytes(1s, "login: \n"), at(20s)})) == "missing_marker");
}

TEST_CASE("each system's stamps time a saved log") {
  const Profile ready = with_stages({"^up", "^ready"});
  for (const auto& stamps : std::map<std::string, std::string>{
           {"[    9.000000@1] ", "[   12.000000@1] "},
           {"[    9.000000 <    8.000000>] ", "[   12.000000 <   11.000000>] "},
           {"[00:00:09.000,000] ", "[00:00:12.000,000] "}}) {
    const std::string& early_stamp = stamps.first;
    const std::string& late_stamp = stamps.second;
    CHECK_MESSAGE(verdicts(ready, "[    1.000000] up\n" + early_stamp + "ready\n") == "pass",
                  early_stamp);
    CHECK_MESSAGE(verdicts(ready, "[    1.000000] up\n" + late_stamp + "ready\n") == "timeout",
                  late_stamp);
  }
  CHECK(verdicts(with_stages({"a: up", "a: ready"}), "I (10) a: up\nI (10011) a: ready\n") ==
        "timeout");
}

TEST_CASE("a clock that is set misses no deadline, and gives no time") {
  const ConsoleRules rules(with_stages({"up", "synced", "ready"}));
  const auto boot = [&](const std::string& start, const std::string& word, const char* end) {
    return boots_in(rules, start + " gw kernel: up\nMar 10 09:41:07 gw ntp[2]: synced " + word +
                               "\nMar 10 " + end + " gw a[3]: ready\n")
        .at(0)
        .outcome;
  };
  for (const auto& [start, word] :
       {std::pair{"Jan 01 00:00:01", ""},
        {"Mar 10 07:00:00", "System clock was stepped by 9000 seconds"}}) {
    CHECK(verdict(boot(start, word, "09:41:09")) == "pass");
    CHECK_FALSE(boot(start, word, "09:41:09").is_timed());
    CHECK(verdict(boot(start, word, "09:41:29")) == "timeout");
  }
  CHECK(verdict(boot("Mar 10 07:00:00", "", "09:41:09")) == "timeout");
}

TEST_CASE("a saved log reads the same however its escapes were spoiled") {
  const ConsoleRules rules(with_stages({"^READY$"}));
  for (const std::string esc : {"\x1b", "^[", "", "\\e", "\\033", "\\x1b", "\\u001b", "#033",
                                "<ESC>", "ESC", "\u241b", "\ufffd"})
    for (const std::string end : {"\n", "^M\n", "#015\n"}) {
      const auto failed = fmt::format(
          "[{0}[0;1;31mFAILED{0}[0m] Failed to start {0}[1ma.service{0}[0m - A.{1}", esc, end);
      CHECK_MESSAGE(boots_in(rules, failed).at(0).outcome.signature == "unit failed: a.service",
                    failed);
      CHECK_MESSAGE(
          verdict(boots_in(rules, fmt::format("{0}[32mREADY{0}[0m{1}", esc, end)).at(0).outcome) ==
              "pass",
          esc);
    }
  CHECK(verdicts(with_stages({R"(\[10ms\] \[5m\] \[mem 0\] \[KERN\])"}),
                 "took [10ms] [5m] [mem 0] [KERN]\n") == "pass");
  CHECK(
      verdicts(with_stages({"up", "<inf> ready"}),
               "[\u00a0 \u00a0 1.000000] up\n[&nbsp;&nbsp;&nbsp;20.000000] &lt;inf&gt; ready\n") ==
      "timeout");
}

TEST_CASE("TAP 13 and 14 are read by their specifications") {
  const Profile ready = with_stages({"READY"});
  for (const auto& sample : std::map<std::string, bool>{
           {"1..2\nok 2\nok 1\n", true},
           {"ok\nok\n1..2\n", true},
           {"1..0 # SKIP no device\n", true},
           {"1..1\nnot ok 1 - a # ToDo later\n", true},
           {"1..1\nnot ok 1 - a \\\\# skip\n", true},
           {"1..1\npragma +strict\nok 1\n  ---\n  Bail out!\n  ...\n", true},
           {"1..1\n# Subtest: a\n    1..1\n    ok 1\n      ---\n      not ok 1\n      ...\nok 1 - "
            "a\n",
            true},
           {"1..2\nok 1\n  ---\n  cut: short\nnot ok 2\n", false},
           {"1..1\nnot ok 1 - a \\# skip\n", false},
           {"1..1\nnot ok 1 - a # b # todo\n", false},
           {"1..2\nok 2\nok 3\n", false},
           {"1..2\nok 0\nok 1\n", false},
           {"1..2\nok 1\nok 2\nok 2\n", false},
           {"ok 1\n1..2\nok 2\n", false},
           {"ok 1\n", false},
           {"1..1\nok 1\nok 1\n", false},
           {"1..1\nok 1 - a\nok - b\n", false},
           {"1..1\nok 1\nnot ok\n", false},
           {"1..1\n# 1..5\nnot ok 1 - issue #12 # TODO later\n", true},
           {"", false},
           {"1..1\n    ok 1\nok 1 - a\n", false},
           {"1..1\nok 1\nbail OUT! no disk\n", false}})
    CHECK_MESSAGE(verdict(ready, "TAP version 14\n" + sample.first + "READY\n") ==
                      (sample.second ? "pass" : "check_failed"),
                  sample.first);
  CHECK(verdict(ready, "KTAP version 1\nok 1 a\nREADY\n") == "pass");
}

TEST_CASE("an excerpt has no half of a line that a message interrupted") {
  CHECK(judge(with_stages({"READY"}), {bytes(1s, "word: ses[    1.000000] eth0: up\name\n")})
            .excerpt == "[    1.000000] eth0: up\nword: sesame\n");
}

TEST_CASE("other frameworks' tests are checks too") {
  const auto signature = [](const std::string& text, const std::string& checks = "") {
    return judge(with_stages({"READY"}, checks), {bytes(1s, text + "READY\n")}).signature;
  };
  const std::string ztest = "Running TESTSUITE ring\n PASS - test_get in 0.001 seconds\n";
  const std::string failed =
      " FAIL - test_put in 0.002 seconds\nTESTSUITE ring failed.\nPROJECT EXECUTION FAILED\n";
  CHECK(signature(ztest + "TESTSUITE ring succeeded\n", "[checks]\nrequire = ['test_get']") == "");
  CHECK(signature(ztest) == "test suite 'ring' did not finish");
  CHECK(signature(ztest + failed) == "check 'test_put' failed");
  CHECK(signature(ztest + failed, "[checks]\nignore = ['test_put']") == "");
  CHECK(signature("PROJECT EXECUTION FAILED\n") == "a test suite failed");
  CHECK(signature("main/a.c:12:adds two numbers:FAIL: Expected 3\n") ==
        "check 'adds two numbers' failed");
  CHECK(signature("run 5 failures 1\n") == "a test suite failed");
  CHECK(signature("[    9.000000] <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=eth0 RESULT=fail>\n") ==
        "check 'eth0' failed");
  CHECK(signature("<LAVA_SIGNAL_TESTCASE RESULT=pass TEST_CASE_ID=eth0>\n",
                  "[checks]\nrequire = ['eth0']") == "");
  CHECK(signature("<LAVA_SIGNAL_STARTRUN 0_smoke 1_1.2>\n") ==
        "test suite '0_smoke' did not finish");
}

} // namespace
} // namespace bootfarm
// NOLINTEND(performance-inefficient-string-concatenation)
