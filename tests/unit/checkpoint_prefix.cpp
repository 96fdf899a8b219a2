#include "parsers/console/checkpoint_prefix.hpp"

#include "scripted.hpp"

namespace bootfarm {
namespace {

using namespace scripted;

/// Each stage answers with its own letter, and the last has little time.
ConsoleRules rules_with_checkpoint() {
  Profile by =
      profile({}, {"stage.kernel.send=k", "stage.init.send=i", "stage.ready.deadline=100ms"});
  by.checkpoint = 1;
  return ConsoleRules(by);
}

TEST_CASE("a restored run types the checkpoint's keys alone, and is not charged for the restore") {
  const ConsoleRules rules = rules_with_checkpoint();
  CheckpointPrefix prefix(rules);
  CHECK(prefix.add(bytes(1s, "Linux version 6\n")) == "k");
  CHECK(prefix.add(bytes(2s, "Run /init as init process\n")).empty());
  Stream stream{at(3s, StreamItem::Kind::restored)};
  const Stream console = prefix.finish().value();
  for (StreamItem item : console) {
    item.stamp.at += 3s;
    stream.push_back(item);
  }
  std::string keys;
  for (const Event& event : ConsoleParser(rules, true).parse(stream).events)
    if (const auto* typed = std::get_if<event::Keys>(&event.what))
      keys += typed->bytes;
  CHECK(keys == "i");

  stream.push_back(bytes(3090ms, "SYSTEM READY\n"));
  CHECK(judge(rules.profile, stream).stage_times == std::vector<Duration>{3s, 3s, 3090ms});
  stream.back().stamp.at = 3110ms;
  CHECK(verdict(judge(rules.profile, stream)) == "timeout");
}

TEST_CASE("a boot that got past the next stage is no checkpoint") {
  const ConsoleRules rules = rules_with_checkpoint();
  CheckpointPrefix prefix(rules);
  prefix.add(bytes(1s, to_init + "SYSTEM READY"));
  CHECK_FALSE(prefix.finish());
}

} // namespace
} // namespace bootfarm
