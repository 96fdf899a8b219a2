#include "parsers/console/console_parser.hpp"

#include "models/faults/fault.hpp"
#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

using Kind = StreamItem::Kind;

/// An unfinished line is looked at after this much silence, or this often while it grows. Until
/// then it may finish, and be judged whole.
constexpr Duration silence = 50ms;
/// The same while the next keys wait for an echo.
constexpr Duration glance = 3ms;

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

ConsoleParser::ConsoleParser(const ConsoleRules& rules, bool live, RunTerms terms)
    : rules_(&rules),
      live_(live),
      terms_(std::move(terms)),
      lines_([this](const Line& line) { sift_line(line); },
             [this](std::string answer) { input_.press(std::move(answer), acting_at_); }),
      input_(out_, live),
      watched_(rules.watched, out_),
      measures_(rules, input_, out_),
      shell_(input_),
      checks_(rules.profile, shell_, out_),
      wrap_up_(rules.profile, shell_, checks_, out_),
      plan_(rules.profile),
      restart_timer_(rules.profile, terms_.cut_after),
      stages_(rules, input_, watched_, shell_, checks_, plan_, out_),
      crashes_(rules, input_, diagnosis_, out_),
      boots_(rules) {
  for (const size_t promise : terms_.promises)
    checks_.note_promise(promise);
  move_on();
}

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
  return unseen_since_.value_or(last_output_).at +
         (unseen_since_ && input_.is_watching() ? glance : silence);
}

std::optional<Duration> ConsoleParser::next_wake() const {
  // In a saved log, the next reset is the only sign that the farm went on.
  const auto restart = live_ ? restart_timer_.due(last_output_.at) : std::nullopt;
  return earlier(earlier(next_look(), earlier(input_.wake(), crashes_.patience())),
                 earlier(wrap_up_.wake(), restart));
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
    } else if (due == wrap_up_.wake()) {
      wrap_up_.act(to);
    } else if (due == crashes_.patience()) {
      crashes_.close(*due);
    } else {
      acting_at_ = to;
      restart();
    }
  }
}

void ConsoleParser::take(const StreamItem& item) {
  const bool regains_time = item.stamp.exact && !now_.exact;
  if (regains_time)
    crashes_.regain_time(item.stamp.at);
  catch_up(item.stamp.earliest());
  now_ = item.stamp;
  acting_at_ = now_.at;
  if (item.kind == Kind::reset || item.is_last()) {
    is_ending_ = true;
    is_cut_short_ = !rested_ && item.kind != Kind::exit;
    // The host may have cut a line anywhere, so after its error `$` has nothing to match.
    const bool by_host = item.kind == Kind::host_error || item.kind >= Kind::host_fault;
    lines_.show(by_host ? Line::State::growing : Line::State::finished);
    crashes_.close();
    is_cut_short_ = false;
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
    take_reset_report();
  } else if (item.kind == Kind::probe) {
    checks_.take_probe(item);
    move_on();
  } else if (item.kind == Kind::wrap_up) {
    restart_timer_.stop();
    diagnosis_.close();
    wrap_up_.begin(WrapUpOrder::from_text(item.data), stages_.reached(), now_.at);
  } else if (item.kind == Kind::notice) {
    out_.push(now_, 0, event::Proof{item.data});
  } else if (item.kind == Kind::cpus) {
    diagnosis_.note_cpus(item.data);
  } else if (item.kind == Kind::sysrq) {
    diagnosis_.begin_probe();
  } else if (item.kind == Kind::held) {
    out_.push(now_, 0, event::Held{});
  } else if (item.kind == Kind::clock_set) {
    out_.push(now_, 0, event::ClockSet{});
  } else if (item.is_last()) {
    wrap_up_.finish(now_.at);
    end_stream(item);
  }
}

event::End ConsoleParser::end_as_of_now() const {
  event::End end{.had_output = bytes_ > 0,
                 .kernel_version = boots_.kernel_version(),
                 .is_machine = boots_.has_reset_reports(),
                 .before_init = boots_.is_before_init(),
                 .services_unchecked = has_systemd_ && !are_services_shown()};
  diagnosis_.fill(end);
  if (input_.has_given_up())
    end.refusal = "no try brought the typed line to the guest whole";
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
  const auto sifted = wrap_up_.is_collecting() ? wrap_up_.sift(item.data, now_.at) : std::nullopt;
  if (wrap_up_.is_collecting() && sifted.value_or("").empty())
    return;
  const std::string_view bytes = sifted ? *sifted : item.data;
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
  if (line.message().starts_with(receipt) && !lines_.overflowed() &&
      !rules_->profile.faults.empty()) {
    if (line.finished())
      prove(line.message().substr(receipt.size(), limits::signature_bytes));
    return;
  }
  if (line.text.starts_with(trace_prefix) && !lines_.overflowed())
    return take_trace_line(line);
  if (line.finished() && is_sysrq_crash(line.message()))
    prove(proof::crash);
  Line sifted = line;
  std::string blanked;
  for (const size_t stage : terms_.withheld) {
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

/// A short cut for the usual line: a kernel message that no pattern can match, and that nothing
/// waits for.
bool ConsoleParser::is_routine(const Line& line) const {
  return line.from_kernel && line.finished() && line.is_cleared &&
         rules_->has_only_worded_patterns && boots_.has_begun() && !crashes_.is_following() &&
         !input_.has_typed();
}

void ConsoleParser::take_line(const Line& line) {
  if (lines_.overflowed())
    overflow("a console line is longer than 1 MiB");
  if (line.finished() &&
      ++finished_lines_ > rules_->profile.console.max_bytes / limits::bytes_per_line + 1000)
    overflow("the console has more lines than console.max_size allows");
  const size_t stage = stages_.reached();
  if (is_routine(line)) {
    diagnosis_.observe(line);
    crashes_.note_time(line);
    if (auto tap = tap_.read(line))
      out_.push(line.last_arrival(), line.number, std::move(*tap));
    if (auto restart = boots_.observe(line, {}, {stage, stage}))
      start_over(line, std::move(*restart));
    return;
  }
  const bool is_suspect = !line.is_cleared || trim(line.text).size() < LiteralFilter::shortest_word;
  const Line plain = is_suspect || crashes_.is_following() ? without_journal_tag(line) : line;
  Reading reading = is_suspect ? read_in_dialects(plain) : Reading{};
  if (!boots_.has_begun())
    look_for_start(plain, reading);
  if (line.finished() && reading.signs != 0)
    note_signs(line, reading);
  diagnosis_.observe(line);
  // Bad news first: a line that is both forbidden and a marker fails.
  const bool may_be_leftover = !boots_.has_begun() && stage == 0 && !rules_->markers.empty();
  crashes_.observe(plain, std::move(reading.headline), {stage, may_be_leftover});
  if (line.finished()) {
    if (auto tap = tap_.read(line))
      out_.push(line.last_arrival(), line.number, std::move(*tap));
    if (reading.test && !input_.is_echo(line))
      out_.push(line.last_arrival(), line.number, std::move(*reading.test));
    measures_.observe(line, is_cut_short_);
  }
  // A quiet boot may have a systemd that has shown no sign of itself.
  checks_.want_services(
      live_ && rules_->profile.console.services && !are_services_shown() && !plan_.owes_restart() &&
      (has_systemd_ || (boots_.is_quiet() && rules_->profile.shell_checks() > 0)));
  follow_dialogue(line, may_be_leftover);
  if (line.finished())
    watched_.observe(line);
  input_.observe(line, acting_at_);
  if (stages_.reached() > stage) {
    diagnosis_.note_refusal({});
    first_stage_id_ = stage == 0 ? line.id : first_stage_id_;
    if (std::exchange(last_stage_id_, line.id) != line.id)
      stages_before_line_ = stage;
  }
  if (line.finished())
    follow_boots(plain, reading, stage);
}

void ConsoleParser::follow_dialogue(const Line& line, bool may_be_leftover) {
  if (line.finished())
    follow_promises(line);
  const auto result = shell_.observe(line, acting_at_);
  if (result && !wrap_up_.take_result(*result, acting_at_)) {
    if (result->job.starts_with('s'))
      stages_.take_result(*result, line);
    else
      checks_.take_result(*result, line, acting_at_);
  }
  // The first prompt may be the last stage, whose checks are still owed.
  if (!wrap_up_.holds_stages() || stages_.reached() + 1 == rules_->markers.size())
    stages_.observe(line, acting_at_, may_be_leftover);
  move_on();
}

void ConsoleParser::follow_promises(const Line& line) {
  const Profile& profile = rules_->profile;
  if (!profile.power_cut || stages_.reached() < profile.power_cut->from || plan_.is_again())
    return;
  for (size_t promise = 0; promise < rules_->promises.size(); ++promise) {
    const Pattern& after = rules_->promises[promise];
    const auto span = checks_.has_promise(promise) ? std::nullopt : line.find(after);
    if (span && !input_.is_echo(line, after, *span)) {
      checks_.note_promise(promise);
      out_.push(line.arrival(span->end), line.number, event::Promised{promise});
    }
  }
}

/// Sees to what follows a stage or a check, other than the next.
void ConsoleParser::move_on() {
  wrap_up_.go_on(stages_.reached(), acting_at_);
  if (!plan_.owes_restart() || plan_.is_restarting() || wrap_up_.has_begun())
    return;
  restart_timer_.note_stage(stages_.reached(), acting_at_);
  if (checks_.is_done() || stages_.reached() == rules_->profile.recovery)
    restart_timer_.note_done(acting_at_);
}

void ConsoleParser::restart() {
  const Profile& profile = rules_->profile;
  restart_timer_.stop();
  plan_.begin_restart();
  out_.push({acting_at_}, 0, event::RestartDue{});
  input_.drop();
  if (!profile.cycle.send.empty())
    shell_.type({.text = profile.cycle.send, .verify = profile.stages.back().echo}, acting_at_);
}

bool ConsoleParser::are_services_shown() const {
  return shows_services_.value_or(boots_.has_reset_reports() &&
                                  rules_->profile.asks_for_daemon_reports());
}

void ConsoleParser::look_for_start(const Line& line, const Reading& reading) {
  if (stages_.reached() > 0)
    return;
  if (stages_.is_out_of_order())
    boots_.note_leftover();
  if (const auto is_orderly = boots_.look_for_start(line, reading)) {
    crashes_.close();
    crashes_.forget_boot();
    stages_.forgive();
    out_.push(line.last_arrival(), line.number, event::Leftover{*is_orderly, end_as_of_now()});
    has_systemd_ = false;
  }
}

void ConsoleParser::note_signs(const Line& line, const Reading& reading) {
  if (boots_.may_begin_boot(reading))
    before_next_boot_ = end_as_of_now();
  has_systemd_ = has_systemd_ || reading.has(Sign::systemd);
  // A kernel may have a command line built in, and ignore ours.
  if (reading.has(Sign::services_shown) || (reading.has(Sign::command_line) && !shows_services_))
    shows_services_ = reading.has(Sign::services_shown);
  if (reading.has(Sign::login_refused))
    diagnosis_.note_refusal("the login was refused: " + reading.words);
  if (reading.has(Sign::power_down))
    out_.push(line.last_arrival(), line.number,
              event::PowerDown{normalise(line.message()), rules_->allows(line)});
}

void ConsoleParser::follow_boots(const Line& line, const Reading& reading, size_t stages_before) {
  const auto& stages = rules_->profile.stages;
  const size_t before = line.id == last_stage_id_ ? stages_before_line_ : stages_before;
  const bool was_ready = stages_before == stages.size();
  if (auto restart =
          boots_.observe(line, reading,
                         {before, stages_.reached(), was_ready && checks_.is_done(),
                          plan_.expects_reset(stages_.reached()) || restart_timer_.is_done()}))
    return start_over(line, std::move(*restart));
  // A lone stage's line may be a heartbeat, and a prompt comes again with each answer.
  if (stages.size() < 2 || stages_.reached() == 0 || stages.front().types())
    return;
  const bool is_first_again =
      before == stages_.reached() && rules_->marker_filter.may_match(line) &&
      line.find(rules_->markers.front().front()) && stages.front().markers.size() == 1;
  if (line.id == first_stage_id_ || is_first_again)
    if (auto restart = boots_.observe_first_marker(line, was_ready))
      start_over(line, std::move(*restart));
}

void ConsoleParser::start_over(const Line& line, BootTracker::Restart restart) {
  const event::End before = before_next_boot_ ? *before_next_boot_ : end_as_of_now();
  const bool is_farewell = restart.first_line == 0;
  // The machine will tell of it, and there it is counted.
  if (is_farewell && boots_.has_reset_reports() && rules_->profile.plans_resets())
    return;
  if (restart.was_announced && is_reset_announced_)
    return;
  const bool is_planned = tell_of_reset({std::move(restart.how), diagnosis_.recent_lines(),
                                         restart.first_line, before, !boots_.has_begun()},
                                        line.last_arrival());
  is_reset_announced_ = is_planned && is_farewell;
  // The line that shows the reset may be a marker of the new boot too.
  if (is_planned && !is_farewell)
    follow_dialogue(line, false);
}

void ConsoleParser::take_reset_report() {
  // A PC's firmware answers a reset with another, before it says a word.
  if (std::exchange(bytes_at_reset_, bytes_) != bytes_ || plan_.is_restarting())
    if (!tell_of_reset(
            {"the machine reset", diagnosis_.recent_lines(), lines_.number(), end_as_of_now()},
            now_))
      return;
  boots_.note_reset();
  is_ending_ = is_reset_announced_ = false;
}

/// True if the reset is planned.
bool ConsoleParser::tell_of_reset(event::Reset reset, const Stamp& stamp) {
  crashes_.close();
  crashes_.forget_boot();
  before_next_boot_.reset();
  if (!live_ && restart_timer_.is_done())
    plan_.begin_restart();
  const auto plan = reset.may_be_leftover ? std::nullopt : plan_.count_reset(stages_.reached());
  reset.plan = plan;
  out_.push(stamp, lines_.number(), std::move(reset));
  if (shell_.is_reached())
    wrap_up_.finish(stamp.at);
  if (!plan)
    return false;
  input_.drop();
  shell_.forget_boot();
  if (plan->first_stage) {
    restart_timer_.stop();
    checks_.forget_boot();
  }
  stages_.start_over(plan->first_stage);
  return true;
}

void ConsoleParser::overflow(std::string_view what) {
  if (!std::exchange(overflowed_, true))
    out_.push(
        now_, lines_.number(),
        event::Failure{FailureClass::parser_error, std::string(what), diagnosis_.recent_lines()});
}

} // namespace bootfarm
