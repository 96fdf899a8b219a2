#include "cli/terminal_observer.hpp"

#include <thread>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/signals.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "parsers/quantities.hpp"
#include "reports/formats/formats.hpp"
#include "reports/progress.hpp"
#include "reports/temporal/report.hpp"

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

TerminalObserver::TerminalObserver(const FarmArguments& arguments)
    : style_{format_flag(arguments.format, arguments.json), !arguments.full},
      time_limit_(duration_flag("--time-limit", arguments.time_limit)),
      linger_(linger_flag(arguments.linger)),
      metrics_file_(arguments.metrics_file) {
  jobs_flag(arguments.jobs);
  if (linger_ && !arguments.metrics)
    throw InputError("--linger keeps --metrics up for a last scrape; give both");
  if (metrics_file_ && (!fs::is_directory(fs::absolute(*metrics_file_).parent_path()) ||
                        (fs::exists(*metrics_file_) && !fs::is_regular_file(*metrics_file_))))
    throw InputError(
        "--metrics-file: give a plain file in a folder that exists, such as node_exporter's "
        "bootfarm.prom");
  if (arguments.metrics) {
    const auto metrics = [this] {
      note_scrape();
      return metrics_text(snapshot());
    };
    server_.emplace(
        *arguments.metrics,
        std::map<std::string, WebServer::Resource>{
            {"/metrics", {"text/plain; version=0.0.4; charset=utf-8", metrics}},
            {"/", {"text/html; charset=utf-8", [this] { return page_.html(); }, true}},
            {"/live.js", {"text/javascript", [] { return std::string(live_script()); }}}});
    say(fmt::format("metrics are at {0}metrics\nthe live report is at {0}", server_->url()));
  }
}

bool TerminalObserver::is_out_of_time() const {
  return time_limit_ && Clock::now() - program_start >= *time_limit_;
}

void TerminalObserver::note_scrape() {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  scrape_intervals_ = {last_scrape_ ? now - *last_scrape_ : 0s, scrape_intervals_.front()};
  last_scrape_ = now;
}

FarmSnapshot TerminalObserver::snapshot() {
  std::unique_lock lock(mutex_);
  FarmSnapshot copy = snapshot_;
  lock.unlock();
  copy.cpu = own_cpu_time();
  copy.resident_bytes = own_resident_bytes();
  copy.descriptors = own_descriptors();
  return copy;
}

void TerminalObserver::publish(std::vector<LiveFigures> figures, bool running, bool to_file) {
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.running = running;
    for (size_t index = 0; index < figures.size(); ++index)
      snapshot_.campaigns.at(index).figures = std::move(figures[index]);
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

void TerminalObserver::on_prepared(const Profile& profile) {
  for (size_t i = 0; profile.specification && i < profile.specification->properties.size(); ++i)
    if (const auto oddity = oddity_of(profile.specification->properties[i]))
      say("note: " + *oddity);
}

void TerminalObserver::on_start(const std::vector<OpenCampaign>& campaigns, bool is_trial) {
  started_ = std::make_unique<Started>();
  started_->is_trial = is_trial;
  std::vector<FarmSnapshot::Campaign> shown;
  for (const OpenCampaign& campaign : campaigns) {
    started_->plans.push_back(campaign.writer.manifest().plan);
    started_->figures.push_back(campaign.figures);
    shown.push_back(snapshot_of(campaign));
  }
  shown.insert(shown.end(), complete_.begin(), complete_.end());
  if (is_trial)
    return;
  Merges apart;
  apart.reserve(shown.size());
  for (const FarmSnapshot::Campaign& campaign : shown)
    apart.push_back({{campaign.folder}});
  page_.show(std::move(apart), Scope::shard);
  const std::scoped_lock lock(mutex_);
  snapshot_.campaigns = std::move(shown);
}

void TerminalObserver::on_progress(const std::function<std::vector<LiveFigures>()>& figures) {
  ProgressDisplay& display = started_->display;
  const uint64_t polls = started_->polls++;
  const Duration running = Clock::now() - started_->at;
  const bool to_file = metrics_file_ && polls % (metrics_file_interval / poll_interval) == 0;
  if (!display.is_due(running) && !to_file && !(server_ && polls % 3 == 0))
    return;
  auto now = figures();
  if (display.is_due(running) && !now.empty())
    display.show(progress_line(started_->plans, started_->figures, now, running, display.columns()),
                 running);
  if (!started_->is_trial)
    publish(std::move(now), true, to_file);
}

void TerminalObserver::on_end(const std::vector<LiveFigures>& figures) {
  if (!std::exchange(started_, nullptr)->is_trial)
    publish(figures, false, true);
}

void TerminalObserver::on_complete(const OpenCampaign& campaign) {
  complete_.push_back(snapshot_of(campaign));
  const std::scoped_lock lock(mutex_);
  snapshot_.campaigns.push_back(complete_.back());
}

void TerminalObserver::show(std::vector<FarmSnapshot::Campaign> campaigns, const Merges& merges) {
  page_.show(merges, Scope::campaign);
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.campaigns = std::move(campaigns);
  }
  publish({}, true, true);
}

Exit TerminalObserver::report(const CampaignResult& result) {
  Merges apart;
  apart.reserve(result.folders.size());
  for (const CampaignFolder& folder : result.folders)
    apart.push_back({folder});
  return report(result.ending, apart, result.scope);
}

Exit TerminalObserver::report(const Ending& ending, const Merges& merges, Scope scope) {
  page_.show(merges, scope);
  return finish(ending, exit_for(print_reports(merges, style_, scope)));
}

void TerminalObserver::linger() {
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
  }
  if (!linger_ && page_.is_awaited()) {
    say("waiting for the live report to be fetched once more; --linger 0s does without");
    wait(Clock::now() - start + 10s, [&] { return !page_.is_awaited(); });
  }
}

Exit TerminalObserver::finish(const Ending& ending, Exit exit) {
  // A resume of campaigns that are all complete has published nothing yet.
  if (!complete_.empty())
    publish({}, false, true);
  page_.finish();
  exit = explain(ending).value_or(exit);
  // The report has to reach a pipe before the wait.
  std::fflush(stdout);
  if (!is_stop_requested())
    linger();
  return exit;
}

} // namespace bootfarm
