#include <fmt/core.h>

#include "models/run/watch.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

using namespace scripted;
using namespace std::string_literals;

TEST_CASE("a pass has the time of each stage, from launch and from the first marker") {
  const Outcome outcome =
      judge(profile(), {bytes(1s, "Linux version 6\n"), bytes(5s, "Run /init as init process\n"),
                        bytes(9s, "SYSTEM READY\n")});
  CHECK(verdict(outcome) == "pass");
  CHECK(outcome.stage_times == std::vector<Duration>{1s, 5s, 9s});
  CHECK(outcome.time == 9s);
  CHECK(outcome.observed == 8s);
}

TEST_CASE("a deadline counts from the stage before, to the nanosecond") {
  CHECK(verdict(judge(profile(), {bytes(1s, to_init), bytes(6s, "SYSTEM READY\n")})) == "pass");
  const Outcome late = judge(profile(), {bytes(1s, to_init), bytes(6s + 1ns, "SYSTEM READY\n")});
  CHECK(verdict(late) == "timeout");
  CHECK(late.time == 6s);
  CHECK(late.signature == "stage 'ready' came late");
  CHECK(judge(profile(), {bytes(1s, to_init), bytes(8s, "SYSTEM READY\n")})
            .excerpt.ends_with("it came 2s after its deadline\n"));
}

TEST_CASE("a hold-up of the farm past a deadline proves nothing either way") {
  StreamItem ready = bytes(9s, "SYSTEM READY\n");
  ready.stamp.lag = 4s;
  CHECK(judge(profile(), {bytes(1s, to_init), ready}).is_cut());
  ready.stamp.at = 6s;
  CHECK(verdict(judge(profile(), {bytes(1s, to_init), ready})) == "pass");
}

TEST_CASE("a timeout is signed by the unit, else the blocked stack, else the last words") {
  const auto signature = [](const std::string& before, const std::string& probed) {
    return judge(profile(), {bytes(1s, to_init + before), at(7s), at(8s, StreamItem::Kind::sysrq),
                             bytes(8s, probed)})
        .signature;
  };
  const std::string stack =
      "[    8.000000] sysrq: Show Blocked State\n"
      "[    8.000001] task:mount           state:D stack:0     pid:41\n"
      "[    8.000002]  __schedule+0x2c8/0x8a0\n[    8.000003]  mmc_wait_for_req+0x5c/0xa0\n";
  CHECK(signature("[ ***  ] A start job is running for Network (4s / 1min 30s)\r", stack) ==
        "no stage 'ready'; systemd waits for Network");
  CHECK(signature("mounting\n", stack) == "no stage 'ready'; blocked in mmc_wait_for_req");
  CHECK(signature("waiting 30 s for pid 412\n", "") ==
        "no stage 'ready'; last said: waiting N s for pid N");
  CHECK(signature("[    0.000000] sysrq: sysrq always enabled.\n"
                  "[    0.900000] sysrq: Emergency Sync\nmounting\n",
                  "") == "no stage 'ready'; last said: mounting");
}

TEST_CASE("the first cause wins") {
  const std::string panic = "[    1.000000] Kernel panic - not syncing: boom\n";
  CHECK(verdict(judge(profile(), {bytes(1s, to_init + panic), at(2s, StreamItem::Kind::reset)})) ==
        "panic");
  CHECK(verdict(judge(profile(), {bytes(1s, to_init), at(2s, StreamItem::Kind::reset)})) ==
        "reboot");
  CHECK(verdict(judge(profile(), {bytes(1s, to_init), bytes(7s, panic)})) == "timeout");
  CHECK(verdict(judge(profile(), {bytes(1s, to_init), at(2s, StreamItem::Kind::host_error)})) ==
        "error");
}

TEST_CASE("a failure after ready fails the run, however soon the run was to stop") {
  const std::string console =
      to_init + "SYSTEM READY\n[    1.000000] Kernel panic - not syncing: boom\n";
  for (const char* keys : {"", "settle = '0s'", "settle = '1s'"})
    CHECK_MESSAGE(verdict(profile("[console]\n"s + keys), console) == "panic", keys);
}

TEST_CASE("a failure past the limit on findings is judged") {
  std::string console = to_init;
  for (size_t i = 0; i < 2 * limits::findings_per_run; ++i)
    console += fmt::format("[    1.0] WARNING: CPU: 0 PID: 1 at a.c:9 probe_{}{}+0x1/0x2\n",
                           static_cast<char>('g' + i / 10), static_cast<char>('g' + i % 10));
  const Outcome outcome = judge(
      profile(), {bytes(1s, console + "SYSTEM READY\n[    2.0] Kernel panic - not syncing: x\n")});
  CHECK(verdict(outcome) == "panic");
  CHECK(outcome.findings.size() == limits::findings_per_run + 1);
}

TEST_CASE("how a child ends after ready") {
  const auto ending = [](const std::string& keys, StreamItem::Kind kind, const std::string& how) {
    return judge(profile("[console]\n" + keys),
                 {bytes(1s, to_init + "SYSTEM READY\n"), {kind, {1100ms}, how}});
  };
  using enum StreamItem::Kind;
  CHECK(verdict(ending("", exit, "exited with status 0")) == "pass");
  CHECK(verdict(ending("settle = '5s'", exit, "exited with status 3")) == "forbidden_message");
  CHECK(verdict(ending("", crash, "died of SIGABRT\nqemu: fatal: Lockup")) == "panic");
  CHECK_HAS(ending("", crash, "died of SIGSEGV").signature, "SIGSEGV");
  CHECK(ending("settle = '5s'", cut, "").is_cut());
}

TEST_CASE("a guest may power off after ready, but not during a settle") {
  const std::string console = to_init + "SYSTEM READY\n[    2.000000] reboot: Power down\n";
  CHECK(verdict(profile(), console) == "pass");
  CHECK(verdict(profile("[console]\nsettle = '5s'"), console) == "power_off");
  CHECK(verdict(profile("[console]\nsettle = '5s'\nallow = ['Power down']"), console) == "pass");
}

TEST_CASE("forbidden messages apply to all stages or to one, and rules name them") {
  const std::string console =
      "Linux version 6\nECC error\nRun /init as init process\nSYSTEM READY\n";
  CHECK(verdict(profile("[console]\nforbid = ['ECC']"), console) == "forbidden_message");
  CHECK(verdict(profile("[console]\nforbid = ['ECC']\nallow = ['error']"), console) == "pass");
  CHECK(verdict(profile("", {"stage.init.forbid=ECC"}), console) == "forbidden_message");
  CHECK(verdict(profile("", {"stage.ready.forbid=ECC"}), console) == "pass");
  const Outcome named =
      judge(profile("[[rule]]\nname = 'ram'\npattern = 'ECC'\nclass = 'check_failed'"),
            {bytes(1s, console)});
  CHECK(verdict(named) == "check_failed");
  CHECK(named.signature == "ram");
}

TEST_CASE("a warning is recorded, and fails only if the profile says so") {
  const std::string console =
      to_init + "[    1.0] WARNING: CPU: 0 PID: 1 at lib/x.c:9 probe+0x1/0x2\nSYSTEM READY\n";
  const Outcome outcome = judge(profile(), {bytes(1s, console)});
  CHECK(verdict(outcome) == "pass");
  CHECK(outcome.findings.size() == 1);
  CHECK(verdict(profile("[console]\nfail_on = ['warning']"), console) == "forbidden_message");
}

TEST_CASE("a run goes on past a known bug, so that it cannot hide a new one") {
  const Profile known = profile("[[known]]\nsignature = 'BUG: old'\nticket = 'T-1'\nrate = 0.5");
  const std::string bug = to_init + "[    1.0] BUG: old\n";
  const Outcome survived = judge(known, {bytes(1s, bug + "SYSTEM READY\n")});
  CHECK(verdict(survived) == "pass");
  CHECK(survived.known == std::vector<size_t>{0});
  const Outcome other =
      judge(known, {bytes(1s, bug + "[    2.0] Kernel panic - not syncing: new\n")});
  CHECK(verdict(other) == "panic");
  CHECK_FALSE(other.ended_by_known);
}

TEST_CASE("a stage's markers may come in any order, and all must") {
  const Profile units = read_profile(
      {"test.toml", "[[stage]]\nname = 'up'\nmarkers = ['ssh up', 'net up']\ndeadline = '5s'"});
  CHECK(verdict(units, "net up\nssh up\n") == "pass");
  CHECK(verdict(units, "ssh up\nnet up\n") == "pass");
  CHECK(verdict(units, "ssh up\nssh up\n") == "missing_marker");
}

TEST_CASE("TAP and KTAP") {
  const auto with = [](const std::string& tap, const std::string& keys = {}) {
    return verdict(profile("[checks]\n" + keys), to_init + tap + "SYSTEM READY\n");
  };
  const std::string nested = "KTAP version 1\n1..1\n    KTAP version 1\n    1..2\n    ok 1 a\n";
  for (const std::string& good :
       {"1..2\nok 1 a\nok 2 b\n"s, "ok 1\nok 2\n1..2\n"s, "1..1\nnot ok 1 a # TODO later\n"s,
        "1..0 # SKIP\n"s, "1..1\nok 1 a # SKIP\n"s, nested + "    ok 2 b\nok 1 suite\n",
        nested + "    not ok 2 b\nnot ok 1 suite # TODO\n", "this is not ok at all\n"s,
        "KTAP version 1\n1..1\nnot ok to sleep here\nok 1 a\n"s,
        "not ok 1 bug#12 # SKIP no disk\n"s})
    CHECK_MESSAGE(with(good) == "pass", good);
  for (const std::string& bad :
       {"1..2\nok 1 a\n"s, "1..2\nok 1 a\nok 1 a\n"s, "1..1\nok 1\nok 2\n"s, "not ok 1 a\n"s,
        "Bail out! no disk\n"s, nested + "ok 1 suite\n", nested + "    not ok 2 b\nok 1 suite\n",
        "1..1\n# 1..1\n# not ok 1 inner\nok 1 selftests: x\n"s, "/ # not ok 1 behind a prompt\n"s,
        "not ok 1 a # TIMEOUT 30 seconds\n"s, "not ok 1 a # ERROR at: exit 1 # TODO mend\n"s})
    CHECK_MESSAGE(with(bad) == "check_failed", bad);
  for (const std::string prefix : {"[    2.000000] smoke.sh[32]: ", "gateway login: ", "/ # "}) {
    const auto behind = [&](const char* result) {
      return with(fmt::format("{0}1..2\n{0}ok 1 a\n{0}{1}\n", prefix, result));
    };
    CHECK_MESSAGE(behind("ok 2 b") == "pass", prefix);
    CHECK_MESSAGE(behind("not ok 2 b") == "check_failed", prefix);
    CHECK_MESSAGE(behind("done") == "check_failed", prefix);
  }
  CHECK(with("ok\n1..2\nok 1 a\nok 2 b\n") == "pass");
  CHECK(with("ok a\nok b\n1..3\n") == "check_failed");
  CHECK(with(nested + "    not ok 2 b\nnot ok 1 suite\n", "ignore = ['b']") == "pass");
  CHECK(with(nested + "    ok 2 b\nnot ok 1 suite\n", "ignore = ['b']") == "check_failed");
  CHECK(with("ok 1 fork\n", "require = ['fork']") == "pass");
  CHECK(with("ok 1 forklift\n", "require = ['fork']") == "check_failed");
  CHECK(with("ok 1 fork # SKIP\n", "require = ['fork']") == "check_failed");
  CHECK(with("not ok 1 fork\n", "ignore = ['fork']") == "pass");
}

TEST_CASE("without [checks], only a document with a plan or a version line counts") {
  const auto with = [](const std::string& tap) {
    return verdict(profile(), to_init + tap + "SYSTEM READY\n");
  };
  CHECK(with("not ok 1 a\n") == "pass");
  CHECK(with("1..1\nok 1 a\n") == "pass");
  for (const char* bad : {"1..1\nnot ok 1 a\n", "not ok 1 a\n1..1\n", "1..2\nok 1 a\n",
                          "TAP version 13\nBail out! no disk\n"})
    CHECK_MESSAGE(with(bad) == "check_failed", bad);
}

TEST_CASE("after a timeout the watch waits, asks through SysRq, and then stops the run") {
  Profile timed = profile("[console]\ngrace = '2s'");
  timed.target.can = {.send_sysrq = true, .locate_cpus = true};
  Watch watch(timed);
  const auto tick = [&](Duration now) { return watch.apply({{{{now}, 0, event::Tick{}}}, now}); };
  CHECK(tick(0s).wake == 5s + 1ns);
  CHECK(tick(5s + 1ns).missed_deadline);
  CHECK(tick(6s).sysrq.empty());
  CHECK(tick(8s).sysrq == "8wl");
  CHECK_FALSE(tick(8100ms).stop);
  CHECK(tick(9s).stop);
}

} // namespace
} // namespace bootfarm
