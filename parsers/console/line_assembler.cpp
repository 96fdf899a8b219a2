#include "parsers/console/line_assembler.hpp"

#include <algorithm>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/byte_scan.hpp"
#include "parsers/console/wire.hpp"

namespace bootfarm {
namespace {

// Output that quotes a kernel stamp on every line, as `dmesg -x` does, would be joined for ever.
constexpr size_t longest_held = 1024;

bool is_ascii(std::string_view text) {
  return find_byte(text, [](auto bytes) { return bytes >= 0x80; }) == text.size();
}

} // namespace

/// A short cut for the usual line, which it passes on where it lies: one whole kernel message in
/// plain ASCII, that interrupts nothing.
[[gnu::flatten]] bool LineAssembler::take_plain_message(std::string_view& bytes,
                                                        const Stamp& stamp) {
  if (!raw_.empty() || !held_.text.empty() || !at_line_start_ || !filter_.is_idle() ||
      !bytes.starts_with("[ "))
    return false;
  const auto text = bytes.substr(0, find_byte(bytes.substr(0, longest_held), [](auto byte) {
                                   return byte < 0x20 || byte >= 0x7f;
                                 }));
  const auto rest = bytes.substr(text.size());
  const size_t ending = rest.starts_with("\r\n") ? 2 : static_cast<size_t>(rest.starts_with('\n'));
  const auto prefix = ending > 0 ? find_kernel_prefix(text) : std::nullopt;
  if (!prefix || prefix->span.begin > 0 || find_kernel_prefix(text, prefix->span.end))
    return false;
  const Line::Arrival arrival{0, stamp};
  sink_({.text = text,
         .restart = prefix->span.end,
         .from_kernel = true,
         .kernel_time = prefix->time,
         .number = number_,
         .id = kernel_id_,
         .arrivals = {&arrival, 1},
         .is_ascii = true});
  kernel_id_ += 2;
  ++number_;
  after_cr_ = false;
  arrivals_.clear();
  bytes = rest.substr(ending);
  return true;
}

void LineAssembler::feed(std::string_view bytes, const Stamp& stamp) {
  while (!bytes.empty()) {
    if (take_plain_message(bytes, stamp))
      continue;
    if (arrivals_.empty() || arrivals_.back().offset < raw_.size())
      arrivals_.push_back({raw_.size(), stamp});
    else
      arrivals_.back().stamp = stamp;
    // Never past the limit, so that the break falls in one place however the bytes are cut.
    std::string_view piece = bytes.substr(0, limits::line_bytes + 1 - raw_.size());
    const size_t offered = piece.size();
    const char end = filter_.take_line(piece, raw_);
    bytes.remove_prefix(offered - piece.size());
    if (std::string answer = filter_.take_answer(); !answer.empty() && answer_)
      answer_(std::move(answer));
    overflowed_ = overflowed_ || raw_.size() > limits::line_bytes;
    if (end == 0 && raw_.size() <= limits::line_bytes)
      continue;
    // CR and LF are both ends, and together only one.
    if (!raw_.empty() || !after_cr_)
      end_line(Line::State::finished);
    after_cr_ = end == '\r';
    number_ += end == '\n' ? 1 : 0;
  }
}

void LineAssembler::show(Line::State state) {
  if (!raw_.empty())
    end_line(state);
  if (!held_.text.empty() && state == Line::State::finished)
    show_program_text(0, state, false);
  else if (!held_.text.empty() && raw_.empty())
    show_program_text(0, state, true);
}

void LineAssembler::end_line(Line::State state) {
  const bool finished = state == Line::State::finished;
  if (at_line_start_) {
    if (raw_.starts_with("\xef\xbb\xbf"))
      consume(3);
    const auto logger = find_logger_prefix(raw_);
    // Until text follows it, a prefix may itself be unfinished.
    if (logger && (finished || logger->length < raw_.size())) {
      consume(logger->length);
      at_line_start_ = false;
    }
  }
  const auto first = find_message_prefix(raw_);
  auto prefix = first ? std::optional(first->first) : std::nullopt;
  const bool is_whole = finished && !prefix;
  if (const auto trace = is_whole ? find_trace_line(raw_) : std::nullopt)
    lift_line(*trace, false);
  else if (const auto status = is_whole ? find_status() : std::nullopt)
    lift_line(*status, true);
  else if (!prefix)
    show_program_text(raw_.size(), state, finished);
  else if (prefix->span.begin > 0 || (!finished && !held_.text.empty()))
    show_program_text(prefix->span.begin, finished ? Line::State::growing : state, true);
  while (prefix) {
    at_line_start_ = false;
    const MessagePrefix own{{0, prefix->span.end - prefix->span.begin}, prefix->time};
    prefix = first->second(raw_, own.span.end);
    show_kernel_message(own, prefix ? prefix->span.begin : raw_.size(),
                        prefix ? Line::State::finished : state);
  }
  if (finished) {
    raw_.clear();
    arrivals_.clear();
    at_line_start_ = true;
  }
}

/// Shows what is held, with the first `length` bytes of the physical line, which `keep` takes over.
void LineAssembler::show_program_text(size_t length, Line::State state, bool keep) {
  if (held_.text.size() > longest_held)
    state = Line::State::finished;
  const bool finished = state == Line::State::finished;
  Line line{.restart = held_.text.size(), .state = state, .number = number_, .id = program_id_};
  Text joined;
  if (held_.text.empty() && (finished || !keep)) {
    line.text = std::string_view(raw_).substr(0, length);
    line.arrivals = arrivals_;
  } else {
    joined = held_;
    for (const auto& arrival : arrivals_)
      if (arrival.offset < length || (finished && length == raw_.size()))
        joined.arrivals.push_back({held_.text.size() + arrival.offset, arrival.stamp});
    joined.text.append(raw_, 0, length);
    line.text = joined.text;
    line.arrivals = joined.arrivals;
  }
  if (length == 0)
    line.restart = 0;
  pass_on(line);
  if (keep || finished) {
    held_ = finished ? Text{} : std::move(joined);
    consume(length);
  }
  program_id_ += finished ? 2 : 0;
}

std::optional<size_t> LineAssembler::find_status() const {
  static const Pattern prompt(R"((?:login:|assword:|[#$>]) $)");
  for (const Dialect& dialect : dialects())
    if (const auto start =
            dialect.find_status != nullptr ? dialect.find_status(raw_) : std::nullopt;
        start && prompt.matches(*start > 0 ? std::string_view(raw_).substr(0, *start) : held_.text))
      return start;
  return std::nullopt;
}

/// Passes on the end of the physical line by itself, and holds what it interrupted.
void LineAssembler::lift_line(size_t start, bool is_status) {
  if (start > 0)
    show_program_text(start, Line::State::growing, true);
  pass_on({.text = raw_,
           .number = number_,
           .id = kernel_id_,
           .arrivals = arrivals_,
           .is_status = is_status});
  kernel_id_ += 2;
}

void LineAssembler::show_kernel_message(const MessagePrefix& prefix, size_t length,
                                        Line::State state) {
  pass_on({.text = std::string_view(raw_).substr(0, length),
           .restart = prefix.span.end,
           .from_kernel = true,
           .kernel_time = prefix.time,
           .state = state,
           .number = number_,
           .id = kernel_id_,
           .arrivals = arrivals_});
  if (state == Line::State::finished) {
    kernel_id_ += 2;
    consume(length);
  }
}

void LineAssembler::pass_on(Line line) {
  std::string repaired;
  line.is_ascii = is_ascii(line.text);
  if (!line.is_ascii) {
    repaired = valid_utf8(line.text);
    line.restart = std::min(valid_utf8(line.text.substr(0, line.restart)).size(), repaired.size());
    line.text = repaired;
  }
  sink_(line);
}

void LineAssembler::consume(size_t length) {
  raw_.erase(0, length);
  for (auto& arrival : arrivals_)
    arrival.offset -= std::min(arrival.offset, length);
}

} // namespace bootfarm
