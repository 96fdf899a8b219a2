#include "parsers/qemu/command_line.hpp"
#include "parsers/qemu/options.hpp"
#include "parsers/quantities.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

using namespace scripted;

TEST_CASE("a bad profile is refused with its line and a remedy") {
  const std::map<std::string, std::string> cases{
      {"dedline = '1s'",
       "test.toml:14: unknown key 'dedline' in [[stage]]; did you mean 'deadline'?"},
      {"forbid = ['(']", "test.toml:14: forbid: bad pattern"},
      {"forbid = ['x*']", "matches every line"},
      {"send = \"\\d\"", "single quotes"},
      {"[console]\nsettle = 5", "test.toml:15: settle: '5' is not a duration"},
      {"[gate]\np_min = 99", "test.toml:15: p_min: '99' is not a share"},
      {"[gate]\nnever = ['crash']", "use one of: timeout, panic"},
      {"[target]\narch = 'a b'", "use one of: armv7, aarch64, rv64, x86_64"},
      {"[target]\ncommand = 'a b'", "no shell splits this"},
      {"[[stage]]\nname = 'init'\nmarker = 'x'\ndeadline = '1s'", "an earlier stage too"},
      {"[[fault]]\nname = 'fire'", "use one of: marker-removal"},
      {"[[fault]]\nname = 'reset'\nstage = 'x'", "use one of: kernel, init, ready"},
      {"[[fault]]\nname = 'panic'\npath = '/x'", "use one of: stage, delay, probability"}};
  for (const auto& entry : cases) {
    const std::string message = refusal([&] { profile(entry.first); });
    CHECK_HAS(message, entry.second);
  }
}

TEST_CASE("--set takes TOML, or else a string") {
  const Profile set = profile("", {"gate.p_min=0.995", "name=a b", "stage.ready.deadline=1m30s",
                                   "console.forbid=['a', 'b']", "stage[0].marker=x # y"});
  CHECK(set.gate.p_min == 0.995);
  CHECK(set.name == "a b");
  CHECK(set.stages.back().deadline == 90s);
  CHECK(set.console.forbid.size() == 2);
  CHECK(set.stages.front().markers.front() == "x # y");
  const std::string message = refusal([] { profile("", {"gate.pmin=1"}); });
  CHECK_HAS(message, "--set gate.pmin=1: unknown key");
}

TEST_CASE("a profile saved on Windows is the same profile") {
  std::string text = "\xef\xbb\xbf";
  for (const char c : three_stages)
    text += c == '\n' ? std::string("\r\n") : std::string(1, c);
  CHECK(judging_parts(read_profile({"test.toml", text})) == judging_parts(profile()));
}

TEST_CASE("what judges a run is in the fingerprint, and the gate is not") {
  const auto changed = [](const std::string& assignment) {
    return differences(judging_parts(profile()), judging_parts(profile("", {assignment})));
  };
  CHECK(changed("gate.p_min=0.9").empty());
  CHECK(changed("stage.init.deadline=5000ms").empty());
  CHECK(changed("stage.init.deadline=6s") == std::vector<std::string>{"stages"});
  CHECK(changed("console.allow=x") == std::vector<std::string>{"console"});
  CHECK(changed("checks.require=x") == std::vector<std::string>{"checks"});
}

TEST_CASE("quantities as users type them") {
  CHECK(parse_duration("1.5 S") == 1500ms);
  CHECK(parse_duration("1h 30min") == 90min);
  CHECK(parse_size("1.5 GiB") == 1536 * limits::mib);
  CHECK(parse_size("256", limits::mib) == 256 * limits::mib);
  for (const char* share : {"0.02", "2%", "1/50", "1 in 50"})
    CHECK(parse_share(share) == 0.02);
  for (const char* bad : {"", "-1s", "1,5s", "5", "9999999d"})
    CHECK_THROWS_AS(parse_duration(bad), InputError);
}

TEST_CASE("no value turns into another QEMU option") {
  const std::string text = QemuOptions().set("file", "a,snapshot=off,,b").text();
  CHECK(text == "file=a,,snapshot=off,,,,b");
  CHECK(QemuOptions(text).get("file") == "a,snapshot=off,,b");
  CHECK_FALSE(QemuOptions(text).get("snapshot"));
}

TEST_CASE("a user's QEMU line loses its windows and its ways into the host") {
  const Target target = read_qemu_line(
      {"qemu-system-aarch64", "-M", "virt", "-m", "1G", "-nographic", "-kernel", "Image", "-serial",
       "mon:stdio", "-netdev", "user,id=n,hostfwd=tcp::2222-:22", "-netdev", "tap,id=t"});
  CHECK(target.arch->name == "aarch64");
  CHECK(target.memory_bytes == 1024 * limits::mib);
  CHECK(target.kernel == "Image");
  CHECK(target.args == std::vector<std::string>{"-netdev", "user,id=n", "-netdev", "user,id=t"});
}

} // namespace
} // namespace bootfarm
