#include "workflows/follow.hpp"

#include <thread>

#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/campaign/live_console.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

constexpr Duration follow_pause = 50ms;
// A farm that is starting has its folder a moment before its first run.
constexpr int tries_at_start = 40;

/// One try at a run. Its stream comes again and again, a little longer each time.
class FollowedRun {
public:
  FollowedRun(const LiveConsole& first, const ConsoleFollower& follower)
      : run_(first.run), launched_ns_(first.launched_ns), follower_(&follower) {
    follower.begin(run_);
  }

  ConsoleQuestion question() const { return {run_, finished_bytes_}; }
  bool is(const LiveConsole& console) const {
    return console.run == run_ && console.launched_ns == launched_ns_;
  }

  void take(const LiveConsole& console) {
    const std::string_view packed = console.packed;
    const size_t finished = console.finished - std::exchange(finished_bytes_, console.finished);
    unpack_console(packed.substr(0, finished),
                   [&](const Stream& block) { finished_items_ += pass_on(block); });
    unpack_console(packed.substr(finished), [&](const Stream& block) { pass_on(block); });
  }

  /// Takes the rest from the folder, once it is there.
  bool finish(const CampaignFolder& folder) {
    const auto record = folder.find_run(run_);
    if (!record || (launched_ns_ >= 0 && record->launched.count() < launched_ns_))
      return false;
    finished_items_ = 0;
    if (launched_ns_ < 0 || record->launched.count() == launched_ns_)
      read_console(folder.console_file(), record->console,
                   [&](const Stream& block) { finished_items_ += pass_on(block); });
    return true;
  }

private:
  size_t pass_on(const Stream& block) {
    for (; shown_items_ < finished_items_ + block.size(); ++shown_items_)
      follower_->take(block.at(shown_items_ - finished_items_));
    return block.size();
  }

  uint64_t run_;
  int64_t launched_ns_;
  const ConsoleFollower* follower_;
  uint64_t finished_bytes_ = 0;
  size_t finished_items_ = 0;
  size_t shown_items_ = 0;
};

void follow_run(const CampaignFolder& folder, const LiveConsole& first,
                const ConsoleFollower& follower) {
  FollowedRun followed(first, follower);
  for (std::optional console = first; console && followed.is(*console);
       console = ask_for_console(folder, followed.question()))
    followed.take(*console);
  for (int tried = 0; tried < tries_at_start && !followed.finish(folder); ++tried)
    std::this_thread::sleep_for(follow_pause);
}

CampaignFolder await_campaign(const fs::path& path, std::optional<uint64_t> run) {
  for (int tried = 0; tried < tries_at_start && campaigns_in(path).empty(); ++tried)
    std::this_thread::sleep_for(follow_pause);
  const auto all = require_campaigns(path);
  if (!run && all.size() > 1)
    refuse_several(path, all.front().path);
  return run ? require_campaign_of(path, *run) : all.front();
}

} // namespace

void follow_consoles(const fs::path& path, std::optional<uint64_t> run,
                     const ConsoleFollower& follower) {
  const CampaignFolder folder = await_campaign(path, run);
  bool has_shown = false;
  for (int unanswered = 0; unanswered < (has_shown ? 1 : tries_at_start);) {
    if (const auto record = run ? folder.find_run(*run) : std::nullopt;
        record && record->outcome.verdict != Verdict::error) {
      if (!has_shown)
        FollowedRun({*run, -1}, follower).finish(folder);
      return;
    }
    const auto console = ask_for_console(folder, {run.value_or(0)});
    unanswered = console ? 0 : unanswered + 1;
    if (console && console->run > 0)
      follow_run(folder, *console, follower);
    else
      std::this_thread::sleep_for(follow_pause);
    has_shown = has_shown || (console && console->run > 0);
  }
  if (!has_shown)
    throw InputError(fmt::format(
        "no farm on this host is running {}{}; `bootfarm log DIR RUN` prints a run that has ended",
        path.string(), run ? fmt::format(", and it has no run {}", *run) : ""));
}

} // namespace bootfarm
