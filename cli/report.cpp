#include <thread>

#include "cli/conductor.hpp"
#include "cli/terminal.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

constexpr Duration follow_interval = 1s;

/// Publishes the merged figures until every shard is there and complete.
Ending follow(const Words& paths, Conductor& conductor) {
  catch_stop_signals();
  say("following until every shard is complete; Ctrl-C gives the report as of now");
  // By whether there are several folders too, since one alone counts its youngest runs.
  std::map<std::pair<std::string, bool>, LiveMerge> live;
  for (;; std::this_thread::sleep_for(follow_interval)) {
    bool complete =
        std::ranges::none_of(paths, [](const auto& path) { return campaigns_in(path).empty(); });
    std::vector<FarmSnapshot::Campaign> shown;
    for (const auto& folders : find_merges(paths)) {
      const Manifest first = folders.front().manifest();
      const std::string name =
          first.plan.shard.count > 1 ? first.profile : folders.front().path.string();
      LiveMerge& merged = live.try_emplace({name, folders.size() > 1}, first).first->second;
      Merge merge = merged.update(folders);
      complete = complete && merge.evidence().complete;
      shown.push_back({fs::absolute(folders.size() > 1 ? folders.front().path.parent_path() / "*"
                                                       : folders.front().path),
                       first, merged.figures(), std::move(merge)});
    }
    conductor.show(std::move(shown));
    if (complete)
      return {};
    if (is_stop_requested() || conductor.is_out_of_time())
      return {is_stop_requested() ? StopReason::interrupted : StopReason::time_limit};
  }
}

} // namespace

Exit report_command(const ReportArguments& arguments) {
  const FarmArguments& farm = arguments.farm;
  if (!arguments.follow && (farm.metrics || farm.metrics_file || farm.time_limit))
    throw InputError("--metrics, --metrics-file and --time-limit go with --follow; add that");
  Conductor conductor(farm);
  const Ending ending = arguments.follow ? follow(arguments.folders, conductor) : Ending{};
  return conductor.report(ending, require_merges(arguments.folders), Scope::campaign);
}

} // namespace bootfarm
