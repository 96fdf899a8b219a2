#include "cli/live_page.hpp"

#include "reports/formats/formats.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace bootfarm {
namespace {

// A page is kept this many times as long as it took to make, which is 0.5% of a core.
constexpr int keeping_factor = 200;
constexpr Duration shortest_keeping = 2s;
// Longer than the page's script waits between two requests.
constexpr Duration viewer_patience = 8s;

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

} // namespace

void LivePage::show(Merges merges, Scope scope) {
  const std::scoped_lock lock(mutex_);
  is_outdated_ = is_outdated_ || merges_.empty();
  merges_ = std::move(merges);
  scope_ = scope;
}

void LivePage::finish() {
  const std::scoped_lock lock(mutex_);
  is_finished_ = is_outdated_ = true;
}

bool LivePage::is_awaited() const {
  const std::scoped_lock lock(mutex_);
  return is_outdated_ && last_asked_ > Clock::now() - viewer_patience;
}

std::string LivePage::html() {
  const std::scoped_lock making(making_);
  std::unique_lock lock(mutex_);
  last_asked_ = Clock::now();
  if (!std::exchange(is_outdated_, false) && (is_finished_ || Clock::now() < kept_until_))
    return page_;
  const Merges merges = merges_;
  const Scope scope = scope_;
  const bool is_running = !is_finished_;
  lock.unlock();

  const Duration before = thread_cpu_time();
  const Document document =
      merges.empty() ? Document{} : make_document(merges, {Format::html, false, is_running}, scope);
  const char* state = merges.empty() ? "Starting" : "Running";
  page_ = as_live_html(document, fmt::format("{}, as of {:%F %T} UTC", is_running ? state : "Ended",
                                             fmt::gmtime(time(nullptr))));
  kept_until_ =
      Clock::now() + std::max(shortest_keeping, keeping_factor * (thread_cpu_time() - before));
  return page_;
}

} // namespace bootfarm
