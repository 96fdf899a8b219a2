#include "parsers/console/judge.hpp"

namespace bootfarm {

void Judge::add(const Stream& stream) {
  Events events = parser_.parse(stream).events;
  for (auto event = events.begin(); event != events.end() && !readiness_.ended(); ++event) {
    const auto* reset = std::get_if<event::Reset>(&event->what);
    const auto* leftover = std::get_if<event::Leftover>(&event->what);
    if (reset != nullptr && !was_live_ && !reset->plan)
      end_boot(*event, *reset);
    else if (leftover != nullptr && !was_live_)
      end_leftover(*event, *leftover);
    else
      apply(std::move(*event));
  }
}

void Judge::end_boot(const Event& event, const event::Reset& reset) {
  // Whoever captures boot after boot cuts the power once each is ready.
  const bool was_done = rules_->profile.stages.empty() ||
                        (readiness_.is_ready() && !rules_->profile.console.settles());
  if (!was_done)
    apply(event);
  if (reset.first_line == 0)
    return;
  next_boot_ = reset.first_line;
  std::erase_if(findings_,
                [&](const Finding& finding) { return finding.line >= reset.first_line; });
  apply({{was_done ? Duration{} : event.stamp.at, {}, false}, 0, reset.before});
}

void Judge::end_leftover(const Event& event, const event::Leftover& leftover) {
  // Without stages the log is read for its findings, and none may be lost.
  const bool has_stages = !rules_->profile.stages.empty();
  was_leftover_ = std::ranges::none_of(findings_, [&](const Finding& finding) {
    return !has_stages || is_death(finding.kind) ||
           (!leftover.is_orderly && rules_->fails_on(finding.kind));
  });
  next_boot_ = event.line;
  apply({{{}, {}, false}, 0, leftover.before});
}

void Judge::apply(Event event) {
  // Another profile may want more than the farm waited for. To that one, the console just ends,
  // but time that nobody listened to cannot count as settled.
  if (auto* end = std::get_if<event::End>(&event.what);
      end != nullptr && end->kind == StreamItem::Kind::cut) {
    readiness_.stop_listening();
    if (!readiness_.is_ready())
      end->kind = StreamItem::Kind::exit;
  }
  readiness_.apply(event);
  // No guest hears them.
  readiness_.take_commands();
  auto* found = std::get_if<event::Found>(&event.what);
  if (found == nullptr)
    return;
  // Past the limit a panic is still listed, since it may be the verdict's.
  if (findings_.size() < limits::findings_per_log ||
      (is_death(found->finding.kind) && findings_.size() == limits::findings_per_log))
    findings_.insert(std::ranges::upper_bound(findings_, found->finding.line, {}, &Finding::line),
                     std::move(found->finding));
  else
    ++left_out_;
}

} // namespace bootfarm
