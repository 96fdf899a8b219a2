#include <fmt/format.h>
#include <rapidcheck.h>

#include "models/statistics/random.hpp"
#include "parsers/console/saved_log.hpp"
#include "parsers/signature.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

using namespace scripted;
using namespace std::string_literals;

Events events_of(const ConsoleRules& rules, const Stream& stream) {
  ConsoleParser parser(rules, true);
  Events all;
  for (const StreamItem& item : stream)
    for (Event& event : parser.parse({&item, 1}).events)
      if (!std::holds_alternative<event::Tick>(event.what))
        all.push_back(std::move(event));
  return all;
}

TEST_CASE("events do not depend on how the bytes are cut into reads") {
  const std::vector<std::string> pieces{to_init,
                                        "SYSTEM ",
                                        "READY",
                                        "\r\n",
                                        "\n",
                                        "\r",
                                        "\x1b[1;32m",
                                        "\x1b]0;title\a",
                                        "\x1b",
                                        "\xff",
                                        "\xc3\xa9",
                                        "\0"s,
                                        "[    1.000000] ",
                                        "<4>",
                                        "[12:00:01.5] ",
                                        "1..2\n",
                                        "ok 1 a\n",
                                        "not ok 2 b",
                                        "Kernel panic - not syncing: x",
                                        "BUG: y\n",
                                        " probe+0x10/0x20\n",
                                        "login: ",
                                        "\b"};
  const ConsoleRules rules(profile("[checks]", {"stage.ready.marker=READY$"}));
  CHECK(rc::check([&](const std::vector<uint8_t>& chosen, uint64_t seed) {
    Random random(seed);
    Stream whole;
    Stream cut;
    Duration now{};
    for (size_t next = 0; next < chosen.size(); now += random.below(3) * 40ms + 1ms) {
      std::string text;
      for (size_t count = random.below(6) + 1; count > 0 && next < chosen.size(); --count)
        text += pieces[chosen[next++] % pieces.size()];
      whole.push_back(bytes(now, text));
      for (size_t from = 0, size = 0; from < text.size(); from += size)
        cut.push_back(bytes(now, text.substr(from, size = random.below(9) + 1)));
    }
    for (Stream* stream : {&whole, &cut})
      stream->push_back(at(now, StreamItem::Kind::exit));
    RC_ASSERT((events_of(rules, whole) == events_of(rules, cut)) == true);
  }));
}

TEST_CASE("a marker is found through whatever lands inside it") {
  const std::string marker = "SYSTEM READY";
  for (const std::string& intruder :
       {"[    1.500000] usb 1-1: new device\r\n"s, "<6>[    1.500000][   T12] eth0: up\n"s,
        "\x1b[0;32m"s, "\x1b]0;title\x1b\\"s, "\x1bP+q6e\x1b\\"s, "\x1b(B"s, "\0"s})
    for (size_t place = 0; place < marker.size(); ++place) {
      const std::string console = to_init + std::string(marker).insert(place, intruder);
      CHECK_MESSAGE(verdict(profile(), console) == "pass", console);
    }
}

TEST_CASE("look-alikes raise no alarm") {
  for (const char* line :
       {"DEBUG: starting\n", "[    1.0] Kernel command line: panic=1 oops=panic\n",
        "Linux version 6.12.0\n", "[    1.0] printk: debug: ignoring loglevel setting.\n",
        "no Kernel panic today\n", "WARNING: disk nearly full\n", "\xff\xfe\x80\n"})
    CHECK_MESSAGE(verdict(profile(), to_init + line + "SYSTEM READY\n") == "pass", line);
  CHECK(verdict(profile(),
                "[    0.0] Linux version 6\n[    0.0] Kernel command line: a=\"SYSTEM READY\"\n"
                "[    0.1] Run /init as init process\n") == "missing_marker");
}

TEST_CASE("a program's text hides nothing by looking like the kernel's") {
  const Profile strict = profile("[console]\nforbid = ['sensor .*FATAL']\n[checks]");
  for (const char* text :
       {"sensor [T1] FATAL\n", "sensor [0.001234] FATAL\n", "bad command line: sensor 1 FATAL\n",
        "gw kernel: BUG: Bad rss-counter state\n", "ok 1 sensor [T1] reads\nnot ok 2 disk\n"})
    CHECK_MESSAGE(verdict(strict, to_init + text + "SYSTEM READY\n") != "pass", text);
  CHECK(verdict(strict, to_init + "cmdline=/bin/app SYSTEM READY\n") == "pass");
  CHECK(verdict(strict, to_init + "cmdline: root=/dev/vda SYSTEM READY\n") == "missing_marker");
}

TEST_CASE("allow passes over the report that it names, and no other") {
  const auto allowing = [](const std::string& pattern, const std::string& console) {
    return verdict(profile("", {"console.allow=" + pattern}), console + "SYSTEM READY\n");
  };
  const std::string panic = "Kernel panic - not syncing: modem crashed\n";
  CHECK(allowing("modem", "Linux version 6\nRun /init as init process\n" + panic) == "panic");
  CHECK(allowing("modem", to_init + "[    1.000000] " + panic) == "panic");
  CHECK(allowing("modem", to_init + "last boot: " + panic) == "pass");
  const std::string oops =
      "[    2.1] Internal error: Oops: 96000004 [#1] SMP\n[    2.1] pc : modem_probe+0x1/0x20\n";
  CHECK(allowing("modem", to_init + oops) == "pass");
  CHECK(allowing("atomic", to_init + "[    2.0] BUG: scheduling while atomic\n" + oops) ==
        "forbidden_message");
}

TEST_CASE("an early console that is printed twice is no reboot, and a second boot is") {
  const std::string banner = "[    0.000000] Linux version 6.12.0\n";
  const std::string rest = "[    0.200000] Run /init as init process\nSYSTEM READY\n";
  CHECK(verdict(profile(),
                banner + "[    0.1] printk: console [ttyS0] enabled\n" + banner + rest) == "pass");
  CHECK(verdict(profile(), to_init + banner + rest) == "reboot");
}

TEST_CASE("$ matches at a line's end or after silence, never at the end of a read") {
  const Profile anchored = profile("", {"stage.ready.marker=READY$"});
  const auto after = [&](Duration pause) {
    return verdict(judge(anchored, {bytes(1s, to_init + "READY"), bytes(1s + pause, " NOT\n")}));
  };
  CHECK(after(49ms) == "missing_marker");
  CHECK(after(51ms) == "pass");
  CHECK(verdict(anchored, to_init + "READY") == "pass");
}

TEST_CASE("a console past a limit is a parser error") {
  CHECK(verdict(profile("[console]\nmax_size = '1K'"), to_init + std::string(2000, 'x')) ==
        "parser_error");
  CHECK(verdict(profile(), to_init + std::string(limits::line_bytes + 1, 'x')) == "parser_error");
}

TEST_CASE("a signature is free of addresses, PIDs and times") {
  CHECK(normalise("task 412 at ffff800080001234 in probe+0x1c/0x40 took 12.5s on CPU#3") ==
        normalise("task 7 at ffff0000deadbeef in probe+0x20/0x44 took 3s on CPU#0"));
  CHECK(normalise("exitcode=0x00000100") != normalise("exitcode=0x0000000b"));
}

TEST_CASE("systemd's trouble fails a boot by the unit's name, even when it becomes ready") {
  const std::map<std::string, std::string> cases{
      {"[\x1b[0;1;31mFAILED\x1b[0m] Failed to start Gateway.\n"
       "See 'systemctl status gw.service' for details.\n",
       "unit failed: gw.service"},
      {"[DEPEND] Dependency failed for data.mount - /data.\n", "dependency failed: data.mount"},
      {"[    2.0] systemd[1]: a.target: Job b.service/start deleted to break ordering cycle\n",
       "ordering cycle: b.service"},
      {"You are in emergency mode. After logging in\n", "emergency mode: emergency.target"}};
  for (const auto& [text, signature] : cases)
    CHECK(judge(profile(), {bytes(1s, to_init + text + "SYSTEM READY\n")}).signature == signature);
}

TEST_CASE("a saved log is timed by its own stamps") {
  const auto saved = [](const std::string& text) {
    const ConsoleRules rules(profile());
    SavedLog log(rules);
    Stream stream = log.feed(text);
    for (const StreamItem& item : log.finish())
      stream.push_back(item);
    return judge(profile(), stream);
  };
  CHECK(verdict(saved(to_init + "[    9.000000] SYSTEM READY\n")) == "timeout");
  CHECK(verdict(saved(to_init + "SYSTEM READY\n")) == "pass");
  const std::string late = to_init + "[    9.000000] SYSTEM READY\n";
  CHECK(verdict(saved("[10:00:00.123] tio v2.5\n" + late)) == "timeout");
  CHECK(verdict(saved("[    0.000000] Linux version 6\nRun /init as init process\n"
                      "[    2.000000] eth0: up\n[    9.000000] eth0: down\nSYSTEM READY\n")) ==
        "timeout");
  for (const std::string form : {"2025-03-{0}T{1}.000000Z 01O ", "[{1}] ", "[2025-03-{0} {1}.000] ",
                                 "2025-03-{0}T{1}Z ", "Mar {0} {1} "}) {
    const auto line = [&](const char* day, const char* clock, const char* text) {
      return fmt::format(fmt::runtime(form), day, clock) + text + "\r\n";
    };
    const std::string start = line("01", "23:59:58", "Linux version 6") +
                              line("01", "23:59:59", "Run /init as init process");
    const auto ready = [&](const char* day, const char* clock) {
      return saved(start + line(day, clock, "SYSTEM READY"));
    };
    CHECK_MESSAGE(ready("02", "00:00:02").time == 4s, form);
    CHECK_MESSAGE(verdict(ready("02", "00:00:09")) == "timeout", form);
    CHECK_MESSAGE(verdict(ready("03", "00:00:02")) == (form == "[{1}] " ? "pass" : "timeout"),
                  form);
  }
}

TEST_CASE("a late echo does not press Enter in the middle of a second try") {
  const ConsoleRules rules(profile({}, {R"(stage.init.send="uname -a\n")"}));
  Stream stream{bytes(1s, to_init + "un"), at(2100ms), bytes(2105ms, "ame -a\r")};
  for (Duration now = 2110ms; now < 2300ms; now += 10ms)
    stream.push_back(at(now));
  stream.push_back(bytes(2300ms, "uname -a"));
  stream.push_back(at(2400ms));
  std::string keys;
  for (const Event& event : ConsoleParser(rules, true).parse(stream).events)
    if (const auto* typed = std::get_if<event::Keys>(&event.what))
      keys += typed->bytes;
  CHECK(keys == "uname -a\x15uname -a\n");
}

} // namespace
} // namespace bootfarm
