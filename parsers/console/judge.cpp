#include "parsers/console/judge.hpp"

namespace bootfarm {

void Judge::add(const Stream& stream) {
  for (Event& event : parser_.parse(stream).events) {
    // Another profile may want more than the farm waited for. To that one, the console just ends,
    // but time that nobody listened to cannot count as settled.
    if (auto* end = std::get_if<event::End>(&event.what);
        end != nullptr && end->kind == StreamItem::Kind::cut && !readiness_.is_ready())
      end->kind = StreamItem::Kind::exit;
    readiness_.apply(event);
    // No guest hears them.
    readiness_.take_commands();
    auto* found = std::get_if<event::Found>(&event.what);
    if (found != nullptr && findings_.size() < limits::findings_per_log)
      findings_.push_back(std::move(found->finding));
    else if (found != nullptr)
      ++left_out_;
  }
}

} // namespace bootfarm
