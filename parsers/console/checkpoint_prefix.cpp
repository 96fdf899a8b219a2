#include "parsers/console/checkpoint_prefix.hpp"

#include <algorithm>

namespace bootfarm {
namespace {

// QEMU writes a byte at a time, and every run would pay for as many items.
constexpr Duration grain = 5ms;
// Long enough for the parser to look at an unfinished line.
constexpr Duration last_look = 100ms;

} // namespace

std::string CheckpointPrefix::add(StreamItem item) {
  std::string keys;
  bool eventful = false;
  for (const Event& event : parser_.parse({&item, 1}).events) {
    if (const auto step = step_done(event))
      awaited_step_ = *step + 1;
    eventful = eventful || !std::holds_alternative<event::Tick>(event.what);
    if (!arrived_ && awaited_step_ > stage_)
      arrived_ = item.stamp.at;
    const auto* typed = std::get_if<event::Keys>(&event.what);
    if (typed != nullptr && arrived_)
      arrived_ = std::min(*arrived_, event.stamp.at);
    else if (typed != nullptr)
      keys += typed->bytes;
  }
  const bool is_text = item.kind == StreamItem::Kind::bytes;
  if (is_text && uneventful_since_ && item.stamp.at - *uneventful_since_ < grain) {
    stream_.back().data += item.data;
    stream_.back().stamp = item.stamp;
  } else if (eventful || item.kind != StreamItem::Kind::tick) {
    uneventful_since_ = is_text ? std::optional(item.stamp.at) : std::nullopt;
    stream_.push_back(std::move(item));
  }
  if (eventful)
    uneventful_since_.reset();
  return keys;
}

std::optional<Stream> CheckpointPrefix::finish() const {
  if (!arrived_)
    return std::nullopt;
  Stream stream = stream_;
  for (StreamItem& item : stream)
    item.stamp.at = std::min(item.stamp.at - *arrived_, Duration{});
  stream.push_back({StreamItem::Kind::tick, {last_look}});
  const Events events = ConsoleParser(*rules_, true).parse(stream).events;
  stream.pop_back();
  const auto steps = std::ranges::count_if(
      events, [](const Event& event) { return step_done(event).has_value(); });
  return static_cast<size_t>(steps) == stage_ + 1 ? std::optional(stream) : std::nullopt;
}

} // namespace bootfarm
