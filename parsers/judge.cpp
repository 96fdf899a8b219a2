#include "parsers/judge.hpp"

namespace bootfarm {

void Judge::add(Stream stream) {
  // Another profile may want more than the farm waited for. To that one, the console just ends.
  if (!stream.empty() && stream.back().kind == StreamItem::Kind::cut)
    stream.back().kind = StreamItem::Kind::exit;
  for (Event& event : parser_.parse(stream).events) {
    readiness_.apply(event);
    auto* found = std::get_if<event::Found>(&event.what);
    if (found != nullptr && findings_.size() < limits::findings_per_log)
      findings_.push_back(std::move(found->finding));
    else if (found != nullptr)
      ++left_out_;
  }
}

} // namespace bootfarm
