#include "cli/terminal_observer.hpp"

#include <thread>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/process/event_loop.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "parsers/quantities.hpp"
#include "reports/progress.hpp"

namespace bootfarm {
namespace {

using Clock = std::chrono::steady_clock;

/// A time limit covers the preparations too.
const Clock::time_point program_start = Clock::now();

constexpr Duration poll_interval = 100ms;
constexpr Duration metrics_file_interval = 5s;
// Until a second scrape tells the real one.
constexpr Duration usual_scrape_interval = 15s;
constexpr Duration longest_wait_for_scrape = 2min;

std::optional<Duration> linger_flag(const FlagValue& typed) try {
  return typed ? std::optional(parse_duration(*typed)) : std::nullopt;
} catch (const InputError& error) {
  throw InputError(std::string("--linger: ") + error.what());
}

/// Says why a farm stopped early, and gives the exit code if that overrides the decision's.
std::optional<Exit> explain(const Ending& ending) {
  switch (ending.reason) {
    case StopReason::interrupted:
      say("interrupted; the finished runs are kept");
      return Exit::interrupted;
    case StopReason::host_error:
      say("bootfarm: " + ending.message);
      return Exit::host_failed;
    case StopReason::time_limit:
      say("the time limit is reached; the finished runs are kept");
      break;
    case StopReason::finished:
    case StopReason::killed:
      break;
  }
  return std::nullopt;
}

FarmSnapshot::Campaign snapshot_of(const OpenCampaign& campaign) {
  return {fs::absolute(campaign.writer.folder().path), campaign.writer.manifest(),
          campaign.figures};
}

} // namespace

Conductor::Conductor(const FarmArguments& arguments)
    : format_(format_flag(arguments.format, arguments.json)),
      time_limit_(duration_flag("--time-limit", arguments.time_limit)),
      linger_(linger_flag(arguments.linger)),
      metrics_file_(arguments.metrics_file) {
  integer_flag("-j", arguments.jobs, 1, limits::jobs);
  if (linger_ && !arguments.metrics)
    throw InputError("--linger keeps --metrics up for a last scrape; give both");
  if (metrics_file_ && (!fs::is_directory(fs::absolute(*metrics_file_).parent_path()) ||
                        (fs::exists(*metrics_file_) && !fs::is_regular_file(*metrics_file_))))
    throw InputError(
        "--metrics-file: give a plain file in a folder that exists, such as node_exporter's "
        "bootfarm.prom");
  if (arguments.metrics) {
    server_.emplace(*arguments.metrics, [this] {
      note_scrape();
      return collect_metrics(snapshot());
    });
    say("metrics are at " + server_->url());
  }
}

bool Conductor::is_out_of_time() const {
  return time_limit_ && Clock::now() - program_start >= *time_limit_;
}

void Conductor::note_scrape() {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  scrape_intervals_ = {last_scrape_ ? now - *last_scrape_ : 0s, scrape_intervals_.front()};
  last_scrape_ = now;
}

FarmSnapshot Conductor::snapshot() {
  std::unique_lock lock(mutex_);
  FarmSnapshot copy = snapshot_;
  lock.unlock();
  copy.cpu = own_cpu_time();
  copy.resident_bytes = own_resident_bytes();
  copy.descriptors = own_descriptors();
  return copy;
}

void Conductor::publish(std::vector<LiveFigures> figures, bool running, bool to_file) {
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.running = running;
    for (size_t lane = 0; lane < figures.size(); ++lane)
      snapshot_.campaigns.at(lane).figures = std::move(figures[lane]);
  }
  try {
    if (to_file && metrics_file_)
      replace_file(*metrics_file_, metrics_text(snapshot()));
  } catch (const HostError& error) {
    // The campaign matters more than its dashboard.
    if (!std::exchange(warned_of_file_, true))
      say(std::string("warning: ") + error.what());
  }
}

Ending Conductor::follow(Farm& farm, const std::vector<OpenCampaign>& campaigns) {
  std::vector<Plan> plans;
  std::vector<LiveFigures> at_start;
  for (const OpenCampaign& campaign : campaigns) {
    plans.push_back(campaign.writer.manifest().plan);
    at_start.push_back(campaign.figures);
  }
  ProgressDisplay display;
  const auto start = Clock::now();
  for (uint64_t polls = 0;; ++polls) {
    // First, since a hunt's steps may each be over within one wait.
    if (is_stop_requested())
      farm.stop(StopReason::interrupted);
    else if (is_out_of_time())
      farm.stop(StopReason::time_limit);
    if (auto ending = farm.wait(poll_interval))
      return std::move(*ending);
    const Duration running = Clock::now() - start;
    const bool to_file = metrics_file_ && polls % (metrics_file_interval / poll_interval) == 0;
    if (!display.is_due(running) && !to_file && !(server_ && polls % 3 == 0))
      continue;
    auto now = farm.figures();
    if (display.is_due(running) && !now.empty())
      display.show(progress_line(plans, at_start, now, running, display.columns()), running);
    publish(std::move(now), true, to_file);
  }
}

void Conductor::show_complete(const OpenCampaign& campaign) {
  complete_.push_back(snapshot_of(campaign));
  show(complete_);
}

void Conductor::show(std::vector<FarmSnapshot::Campaign> campaigns) {
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.campaigns = std::move(campaigns);
  }
  publish({}, true, true);
}

Ending Conductor::conduct(std::vector<OpenCampaign>& campaigns, size_t jobs) {
  catch_stop_signals();
  EventLoop loop;
  DiskStore store;
  FarmSetup setup{{},
                  jobs,
                  &loop,
                  &store,
                  available_memory(),
                  is_stop_requested,
                  room_for_listening(jobs, campaigns)};
  std::vector<FarmSnapshot::Campaign> shown;
  for (OpenCampaign& campaign : campaigns) {
    const Manifest& manifest = campaign.writer.manifest();
    setup.lanes.push_back({campaign.experiment, manifest.plan, manifest.seed, campaign.figures});
    store.add_lane(campaign.writer, campaign.experiment->watch);
    shown.push_back(snapshot_of(campaign));
  }
  shown.insert(shown.end(), complete_.begin(), complete_.end());
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.campaigns = std::move(shown);
  }
  const auto start = Clock::now();
  Farm farm(std::move(setup));
  Ending ending = follow(farm, campaigns);
  store.shut_down();
  loop.shut_down();

  auto figures = farm.figures();
  const Duration cpu = own_cpu_time() - cpu_charged_;
  cpu_charged_ += cpu;
  for (size_t lane = 0; lane < campaigns.size(); ++lane) {
    const bool is_given_up = ending.given_up.contains(lane);
    const StopRecord stop{is_given_up ? StopReason::host_error : ending.reason,
                          campaigns[lane].figures.tally.elapsed() + (Clock::now() - start),
                          cpu / campaigns.size(),
                          is_given_up ? ending.given_up[lane] : ending.message,
                          figures.empty() ? 0 : figures[lane].tally.progress().furthest};
    try {
      campaigns[lane].writer.append(stop);
      if (!figures.empty())
        figures[lane].add(stop);
    } catch (const HostError& error) {
      ending.given_up.emplace(lane, error.what());
    }
  }
  // Whatever is in such a folder now is another job's, and so is its verdict.
  for (const OpenCampaign& campaign : campaigns)
    campaign.writer.require_in_place();
  for (const auto& [lane, why] : ending.given_up) {
    ending.reason = StopReason::host_error;
    ending.message += (ending.message.empty() ? "" : "\n") + why;
  }
  publish(std::move(figures), false, true);
  return ending;
}

Exit Conductor::report(const Ending& ending, const std::vector<CampaignFolder>& folders) const {
  Merges apart;
  apart.reserve(folders.size());
  for (const CampaignFolder& folder : folders)
    apart.push_back({folder});
  return report(ending, apart, Scope::shard);
}

Exit Conductor::report(const Ending& ending, const Merges& merges, Scope scope) const {
  return finish(ending, exit_for(print_reports(merges, format_, scope)));
}

void Conductor::linger() const {
  const auto start = Clock::now();
  const auto wait = [&](Duration longest, const std::function<bool()>& is_done) {
    while (Clock::now() < start + longest && !is_stop_requested() && !is_done())
      std::this_thread::sleep_for(poll_interval);
  };
  std::unique_lock lock(mutex_);
  const bool is_scraped = last_scrape_.has_value();
  const Duration interval = std::ranges::max(scrape_intervals_);
  lock.unlock();
  if (linger_ > 0s) {
    say("the final metrics stay up for " + format_duration(linger_.value_or(0s)));
    wait(linger_.value_or(0s), [] { return false; });
  } else if (!linger_ && is_scraped) {
    // Else the dashboard would show the campaign as running for ever, and lack its last runs.
    say("waiting for a last scrape of the metrics; --linger 0s does without");
    wait(std::min((interval > 0s ? interval : usual_scrape_interval) * 3 / 2 + 1s,
                  longest_wait_for_scrape),
         [&] {
           const std::scoped_lock guard(mutex_);
           return last_scrape_ > start;
         });
    // The answer has to leave before the server goes.
    std::this_thread::sleep_for(poll_interval);
  }
}

Exit Conductor::finish(const Ending& ending, Exit exit) const {
  exit = explain(ending).value_or(exit);
  if (!is_stop_requested())
    linger();
  return exit;
}

} // namespace bootfarm
