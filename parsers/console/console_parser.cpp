#include "parsers/console/console_parser.hpp"

#include "models/faults/fault.hpp"
#include "models/text.hpp"
#include "parsers/console/tap_line.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

using Kind = StreamItem::Kind;

/// An unfinished line is looked at after this much silence, or this often while it grows. Until
/// then it may finish, and be judged whole.
constexpr Duration silence = 50ms;

std::optional<Duration> earlier(std::optional<Duration> a, std::optional<Duration> b) {
  return a && (!b || *a < *b) ? a : b;
}

/// QEMU follows its reason with the CPU's registers.
std::string_view last_words_in(std::string_view messages) {
  const size_t fatal = messages.rfind("qemu: fatal:");
  messages = trim(messages);
  const auto line = messages.substr(fatal != messages.npos ? messages.rfind("qemu: fatal:")
                                                           : messages.rfind('\n') + 1);
  return line.substr(0, line.find('\n'));
}

} // namespace

ConsoleParser::ConsoleParser(const ConsoleRules& rules, bool live, std::vector<size_t> withheld)
    : rules_(&rules),
      withheld_(std::move(withheld)),
      lines_([this](const Line& line) { sift_line(line); }),
      input_(out_, live),
      watched_(rules.watched, out_),
      stages_(rules, input_, watched_, out_),
      crashes_(rules, input_, out_) {}

Parsed ConsoleParser::parse(std::span<const StreamItem> items) {
  for (const StreamItem& item : items)
    take(item);
  // Text that has not been looked at may hold a marker, so time must not pass it yet.
  Stamp settled = now_;
  if (!rested_)
    settled = unseen_since_.value_or(last_output_);
  if (!out_.is_waiting())
    out_.push(settled, 0, event::Tick{last_output_.at});
  return {out_.take(), now_.earliest(), next_wake()};
}

std::optional<Duration> ConsoleParser::next_look() const {
  if (rested_)
    return std::nullopt;
  return unseen_since_.value_or(last_output_).at + silence;
}

std::optional<Duration> ConsoleParser::next_wake() const {
  return earlier(next_look(), earlier(input_.wake(), crashes_.patience()));
}

/// Does, in order, what has fallen due.
void ConsoleParser::catch_up(Duration to) {
  for (auto due = next_wake(); due && *due <= to; due = next_wake()) {
    acting_at_ = *due;
    if (due == next_look()) {
      rested_ = *due >= last_output_.at + silence;
      unseen_since_.reset();
      lines_.show(rested_ ? Line::State::resting : Line::State::growing);
    } else if (due == input_.wake()) {
      // From the present, since keys cannot be pressed in the past.
      input_.act(to);
    } else {
      crashes_.close();
    }
  }
}

void ConsoleParser::take(const StreamItem& item) {
  catch_up(item.stamp.earliest());
  const bool regains_time = item.stamp.exact && !now_.exact;
  now_ = item.stamp;
  acting_at_ = now_.at;
  if (item.kind == Kind::reset || item.is_last()) {
    is_ending_ = true;
    // The host may have cut a line anywhere, so after its error `$` has nothing to match.
    const bool by_host = item.kind == Kind::host_error || item.kind >= Kind::host_fault;
    lines_.show(by_host ? Line::State::growing : Line::State::finished);
    crashes_.close();
    rested_ = true;
    unseen_since_.reset();
  }
  if (item.kind == Kind::bytes) {
    take_bytes(item);
    // A deadline that follows a line without a time starts here.
    if (regains_time && rested_)
      out_.push(now_, 0, event::Tick{last_output_.at});
  } else if (item.kind == Kind::resets_reported) {
    boots_.trust_reset_reports();
  } else if (item.kind == Kind::restored) {
    input_.keep_still_until(now_.at);
    // So the stages up to the checkpoint count as reached now, and the next has its whole deadline.
    out_.push(now_, 0, event::Tick{now_.at});
  } else if (item.kind == Kind::reset) {
    out_.push(now_, lines_.number(),
              event::Reset{"the machine reset", diagnosis_.recent_lines(), lines_.number(),
                           end_as_of_now()});
  } else if (item.kind == Kind::notice) {
    out_.push(now_, 0, event::Proof{item.data});
  } else if (item.kind == Kind::cpus) {
    diagnosis_.note_cpus(item.data);
  } else if (item.kind == Kind::sysrq) {
    diagnosis_.begin_probe();
  } else if (item.kind == Kind::held) {
    out_.push(now_, 0, event::Held{});
  } else if (item.is_last()) {
    end_stream(item);
  }
}

event::End ConsoleParser::end_as_of_now() const {
  event::End end{.had_output = bytes_ > 0,
                 .kernel_version = boots_.kernel_version(),
                 .is_machine = boots_.has_reset_reports(),
                 .before_init = boots_.is_before_init()};
  diagnosis_.fill(end);
  return end;
}

void ConsoleParser::end_stream(const StreamItem& item) {
  event::End end = end_as_of_now();
  end.kind = item.kind;
  end.detail = item.data;
  const size_t first_end = item.data.find('\n');
  if ((item.kind == Kind::exit || item.kind == Kind::crash) && first_end != std::string::npos) {
    const auto words = last_words_in(std::string_view(item.data).substr(first_end));
    end.child_words = normalise(words);
    end.excerpt.append(clip(words, limits::signature_bytes)).append("\n");
  }
  out_.push(now_, 0, std::move(end));
}

void ConsoleParser::take_bytes(const StreamItem& item) {
  const uint64_t limit = rules_->profile.console.max_bytes;
  const std::string_view bytes = item.data;
  const size_t allowed = std::min<uint64_t>(bytes.size(), limit - std::min(limit, bytes_));
  bytes_ += bytes.size();
  last_output_ = now_;
  const uint64_t first_line = lines_.number();
  lines_.feed(bytes.substr(0, allowed), now_);
  if (allowed < bytes.size()) {
    overflow("the console is longer than console.max_size");
    lines_.feed(bytes.substr(allowed), now_);
  }
  rested_ = !lines_.has_unfinished();
  if (rested_)
    unseen_since_.reset();
  else if (!unseen_since_ || lines_.number() != first_line)
    unseen_since_ = now_;
}

/// Takes out what belongs to the injector.
void ConsoleParser::sift_line(const Line& line) {
  constexpr std::string_view receipt = "bootfarm-fault: ";
  const auto prove = [&](std::string_view what) {
    out_.push(line.last_arrival(), line.number, event::Proof{std::string(what)});
  };
  if (line.text.starts_with(receipt) && !lines_.overflowed() && !rules_->profile.faults.empty()) {
    if (line.finished())
      prove(line.text.substr(receipt.size(), limits::signature_bytes));
    return;
  }
  if (line.text.starts_with(trace_prefix) && !lines_.overflowed())
    return take_trace_line(line);
  if (line.finished() && is_sysrq_crash(line.message()))
    prove(proof::crash);
  Line sifted = line;
  std::string blanked;
  for (const size_t stage : withheld_) {
    const Pattern& marker = rules_->markers.at(stage).front();
    for (auto span = sifted.find(marker); span && span->end > span->begin;
         span = sifted.find(marker, span->end)) {
      if (blanked.empty())
        prove(proof::withheld);
      // The length is kept, so that places in a growing line stay what they were.
      blanked = std::string(sifted.text)
                    .replace(span->begin, span->end - span->begin, span->end - span->begin, '\x1a');
      sifted.text = blanked;
    }
  }
  sifted.is_cleared = sifted.is_ascii && !rules_->literals.may_match(sifted.text);
  take_line(sifted);
}

void ConsoleParser::take_trace_line(const Line& line) {
  // The run's end may cut a line short, which is no damage.
  if (!rules_->profile.specification || !line.finished() ||
      (is_ending_ && !WireDecoder::parse(line.text)))
    return;
  if (auto record = trace_.read_line(line.text, line.number))
    out_.push(line.last_arrival(), line.number, event::Traced{std::move(*record)});
}

void ConsoleParser::take_line(const Line& line) {
  if (lines_.overflowed())
    overflow("a console line is longer than 1 MiB");
  if (line.finished() &&
      ++finished_lines_ > rules_->profile.console.max_bytes / limits::bytes_per_line + 1000)
    overflow("the console has more lines than console.max_size allows");
  const size_t stage = stages_.reached();
  const bool suspect = rules_->crash_filter.may_match(line);
  if (suspect && line.finished() && boots_.may_begin_boot(line))
    before_next_boot_ = end_as_of_now();
  diagnosis_.observe(line);
  // Bad news first: a line that is both forbidden and a marker fails.
  crashes_.observe(line, suspect, stage);
  if (line.finished())
    if (auto tap = read_tap(line))
      out_.push(line.last_arrival(), line.number, std::move(*tap));
  stages_.observe(line, acting_at_);
  if (line.finished())
    watched_.observe(line);
  input_.observe(line, acting_at_);
  if (stage == 0 && stages_.reached() > 0)
    first_stage_id_ = line.id;
  if (line.finished())
    follow_boots(line, suspect, stage);
}

void ConsoleParser::follow_boots(const Line& line, bool suspect, size_t stages_before) {
  const auto& stages = rules_->profile.stages;
  const auto firmware_line = boots_.firmware_line();
  if (suspect && boots_.observe(line, stages_before, stages_.reached()))
    return start_over(line, firmware_line.value_or(line.number), "the kernel started over");
  if (suspect && BootTracker::is_power_down(line))
    out_.push(line.last_arrival(), line.number,
              event::PowerDown{normalise(line.message()), rules_->allows(line)});
  // A lone stage's line may be a heartbeat, and a prompt comes again with each answer.
  if (stages.size() < 2 || stages_.reached() == 0 || stages.front().types())
    return;
  const bool is_first_again =
      stages_before == stages_.reached() && rules_->marker_filter.may_match(line) &&
      line.find(rules_->markers.front().front()) && stages.front().markers.size() == 1;
  if ((line.id == first_stage_id_ || is_first_again) &&
      boots_.repeats_first_line(line, stages_before == stages.size()))
    start_over(line, boots_.firmware_line().value_or(line.number), "the first stage came again");
}

void ConsoleParser::start_over(const Line& line, uint64_t first_line, std::string how) {
  crashes_.close();
  crashes_.forget_boot();
  out_.push(line.last_arrival(), lines_.number(),
            event::Reset{std::move(how), diagnosis_.recent_lines(), first_line,
                         std::exchange(before_next_boot_, {}).value_or(end_as_of_now())});
}

void ConsoleParser::overflow(std::string_view what) {
  if (!std::exchange(overflowed_, true))
    out_.push(
        now_, lines_.number(),
        event::Failure{FailureClass::parser_error, std::string(what), diagnosis_.recent_lines()});
}

} // namespace bootfarm
