#include <thread>

#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/mechanism/study_folder.hpp"
#include "host/shake/shake_folder.hpp"
#include "host/signals.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

constexpr Duration follow_interval = 1s;

/// Publishes the figures as of now, and says whether they are final.
bool publish_merges(const Words& paths, std::vector<LiveMerge>& live, TerminalObserver& observer) {
  bool complete =
      std::ranges::none_of(paths, [](const auto& path) { return campaigns_in(path).empty(); });
  std::vector<FarmSnapshot::Campaign> shown;
  const Merges merges = find_merges(paths);
  complete = complete && missing_beside(merges).empty();
  for (const auto& folders : merges) {
    const Manifest first = folders.front().manifest();
    LiveMerge& merged = shown.size() < live.size() ? live[shown.size()] : live.emplace_back(first);
    Merge merge = merged.update(folders);
    complete = complete && merge.evidence().complete;
    shown.push_back(
        {fs::absolute(folders.size() > 1 ? paths.front() : folders.front().path.string()), first,
         merged.figures(), std::move(merge)});
  }
  observer.show(std::move(shown), merges);
  return complete;
}

Ending follow(const Words& paths, TerminalObserver& observer) {
  catch_stop_signals();
  say("following until every shard is complete; Ctrl-C gives the report as of now");
  for (const auto& path : paths)
    if (std::error_code unreadable; !fs::exists(path, unreadable))
      say("waiting for " + path + ", which does not exist yet");
  std::vector<LiveMerge> live;
  while (true) {
    const auto began = std::chrono::steady_clock::now();
    if (std::ranges::none_of(paths, is_arriving) && publish_merges(paths, live, observer))
      return {};
    // A look at a thousand shards takes a while, and most of a core should stay free.
    const auto now = std::chrono::steady_clock::now();
    for (const auto next = now + std::max(follow_interval, 10 * (now - began));
         std::chrono::steady_clock::now() < next; std::this_thread::sleep_for(100ms))
      if (is_stop_requested() || observer.is_out_of_time())
        return {is_stop_requested() ? StopReason::interrupted : StopReason::time_limit};
  }
}

} // namespace

Exit report_command(const ReportArguments& arguments) {
  FarmArguments farm = arguments.farm;
  farm.full = true;
  if (!arguments.follow && (farm.metrics || farm.metrics_file || farm.time_limit))
    throw InputError("--metrics, --metrics-file and --time-limit go with --follow; add that");
  if (!arguments.follow && arguments.folders.size() == 1 &&
      mechanism::StudyFolder{arguments.folders.front()}.exists())
    return report_study(arguments.folders.front(), farm);
  if (!arguments.follow && arguments.folders.size() == 1 &&
      ShakeFolder{arguments.folders.front()}.exists())
    return report_shake(arguments.folders.front(), farm);
  TerminalObserver observer(farm);
  const Ending ending = arguments.follow ? follow(arguments.folders, observer) : Ending{};
  return observer.report(ending, require_merges(arguments.folders),
                         arguments.allow_missing ? Scope::shards_at_hand : Scope::campaign);
}

} // namespace bootfarm
