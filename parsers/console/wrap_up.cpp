#include "parsers/console/wrap_up.hpp"

#include <fmt/core.h>

namespace bootfarm {
namespace {

// A shell that takes longer over `true` would take too long over a log.
constexpr Duration ping_patience = 8s;
constexpr size_t tail_bytes = 2 * limits::kib;
constexpr size_t tail_lines = 12;

} // namespace

void WrapUp::begin(const WrapUpOrder& order, size_t awaited_stage, Duration now) {
  if (has_begun())
    return;
  for (size_t file = 0; file < std::min(order.files.size(), limits::collected_files); ++file)
    files_.push_back({order.files[file]});
  phase_ = Phase::finishing;
  if (order.is_overdue && !checks_->awaits_probe())
    act(now);
  else
    go_on(awaited_stage, now);
}

void WrapUp::go_on(size_t awaited_stage, Duration now) {
  if (phase_ != Phase::finishing)
    return;
  if (checks_->is_done() || (!checks_->has_begun() && shell_->is_reached())) {
    if (files_.empty() || !shell_->is_reached())
      return finish(now);
    return has_answered_ ? collect_next(now) : ping(now);
  }
  // A guest that has failed on its way to the shell may still get there.
  const std::pair place{awaited_stage, checks_->ended()};
  if (std::exchange(place_, place) == place)
    return;
  const auto& stages = profile_->stages;
  due_ =
      now + (awaited_stage < stages.size() ? stages[profile_->last_awaited(awaited_stage)].deadline
                                           : profile_->check_deadline());
  if (checks_->awaits_probe())
    due_.reset();
}

void WrapUp::ping(Duration now) {
  const auto interrupted = shell_->interrupt(now);
  if (interrupted && phase_ == Phase::finishing && checks_->has_begun())
    checks_->abandon(*interrupted, {now});
  phase_ = Phase::pinging;
  due_ = now + ping_patience;
  shell_->start({"ping", "true", profile_->stages.back().echo}, now);
}

void WrapUp::act(Duration now) {
  phase_ == Phase::pinging || !shell_->is_reached() ? finish(now) : ping(now);
}

bool WrapUp::take_result(const GuestShell::Result& result, Duration now) {
  if (phase_ == Phase::collecting) {
    files_.at(next_file_ - 1).is_whole = true;
    collect_next(now);
  } else if (phase_ == Phase::pinging && result.job == "ping") {
    has_answered_ = true;
    phase_ = Phase::finishing;
    place_.first = SIZE_MAX;
    checks_->resume(now);
  } else {
    return false;
  }
  return true;
}

void WrapUp::collect_next(Duration now) {
  if (next_file_ == files_.size())
    return finish(now);
  const size_t file = next_file_++;
  // A stored run may be judged again under a profile that collects something else.
  const auto& commands = profile_->collect.commands;
  const auto own = std::ranges::find(commands, files_[file].name, &ShellCheck::name);
  phase_ = Phase::collecting;
  due_ = now + profile_->check_deadline();
  shell_->start({fmt::format("c{}", file + 1),
                 collecting(own != commands.end() ? own->command : "true", file),
                 profile_->stages.back().echo},
                now);
}

std::optional<std::string> WrapUp::sift(std::string_view bytes, Duration now) {
  std::string rest = lines_.sift(bytes, [&](size_t place, std::string_view piece) {
    collected_bytes_ += piece.size();
    if (place >= files_.size())
      return;
    File& file = files_[place];
    file.bytes += piece.size();
    if ((file.tail += piece).size() > 2 * tail_bytes)
      file.tail.erase(0, file.tail.size() - tail_bytes);
    // A long log takes minutes over a serial line.
    if (phase_ == Phase::collecting)
      due_ = now + profile_->check_deadline();
  });
  if (collected_bytes_ <= 2 * limits::collected_bytes * files_.size())
    return rest;
  finish(now);
  return std::nullopt;
}

void WrapUp::finish(Duration now) {
  if (!has_begun() || std::exchange(phase_, Phase::done) == Phase::done)
    return;
  due_.reset();
  event::WrappedUp wrapped;
  for (const File& file : files_) {
    if (file.bytes == 0)
      continue;
    const std::string tail =
        valid_utf8(file.tail.substr(file.tail.size() - std::min(file.tail.size(), tail_bytes)));
    std::string excerpt;
    for (const std::string_view line : some_lines(trim(tail), tail_lines, false))
      excerpt.append(clip(line, limits::signature_bytes)).append("\n");
    wrapped.files.push_back(
        {file.name, excerpt, !file.is_whole || file.bytes > limits::collected_bytes + 1});
  }
  out_->push({now}, 0, std::move(wrapped));
}

} // namespace bootfarm
