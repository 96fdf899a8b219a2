#include "parsers/console/input_sender.hpp"

#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr unsigned most_attempts = 6;
// How long an echo may take from a guest that has shown none yet, and from one that is known to
// echo.
constexpr Duration echo_patience = 400ms;
constexpr Duration late_echo_patience = 1s;
// A line that brought neither an echo nor an answer for this long was lost.
constexpr Duration answer_patience = 1500ms;
// `login` throws away what is typed before its prompt.
constexpr Duration pause_between_lines = 300ms;
// A retry is typed at a pace that a polled UART keeps up with.
constexpr Duration slow_pace = 10ms;
// A line editor that scrolls shows only the end of what it gets at once, so a long line goes in
// pieces, each after the echo of the one before.
constexpr size_t piece_bytes = 32;
constexpr Duration nudge_patience = 1s;
constexpr unsigned most_nudges = 3;
constexpr char kill_line = '\x15';

bool is_password_prompt(std::string_view prompt) {
  static const Pattern secret(R"((?i)(?:pass(?:word|wort| ?phrase|code)|\bpin\b)[^:]*:?\s*$)");
  return secret.matches(prompt);
}

/// Such a prompt reads a line, which can be erased and typed again. A menu acts on each key.
bool reads_lines(std::string_view prompt) {
  static const Pattern asks(R"((?i)(?:login|user ?name):|press (?:enter|return))");
  return ends_in_prompt(prompt) || asks.matches(prompt);
}

/// A guest acts on any other key, or shows it in its own way.
bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

} // namespace

void InputSender::move_to(Phase phase, std::optional<Duration> wake) {
  phase_ = phase;
  wake_ = wake;
}

void InputSender::type(const Input& input, const Line& prompt, size_t marker_end, Duration now) {
  lines_ = typed_lines(input.text);
  next_line_ = 0;
  stage_ = input.stage;
  typed_ahead_ = false;
  has_typed_ = true;
  move_to(Phase::idle);
  remember_prompt(prompt);
  // The terminal's answer to a question that nobody waited for.
  needs_clearing_ = needs_clearing_ || prompt.text.find("^[", marker_end) != std::string_view::npos;
  if (needs_clearing_)
    prompt_ = clip(trim(prompt.text.substr(0, marker_end)), 200);
  // In a saved log the prompt's line holds the echo already.
  if (prompt.finished() || needs_clearing_)
    prompt_length_ = marker_end;
  is_secret_ =
      input.is_secret ||
      (!input.awaits_prompt &&
       (is_password_prompt(prompt_) || is_password_prompt(prompt.text.substr(0, prompt_length_))));
  if (!input.verify || input.repeat)
    return type_blind(input, now);
  take_next_line(now);
  // Without an echo, nothing would show that a password came before the guest listened.
  if (input.awaits_prompt || (is_secret_ && !guest_echoes_))
    move_to(Phase::awaiting_prompt, now + pause_between_lines + input.patience);
  else
    start_line(now);
}

void InputSender::type_blind(const Input& input, Duration now) {
  for (size_t line = 0; line < lines_.size(); ++line)
    if (line == 0 ? is_secret_ : leads_to_password(line == 1 ? prompt_ : "", lines_[line - 1]))
      keep_secret(line, now);
  next_line_ = lines_.size();
  typed_ahead_ = lines_.size() > 1;
  echo_.reset();
  press(text_ = input.text, now);
  if (input.repeat)
    move_to(Phase::repeating, now + (interval_ = *input.repeat));
}

void InputSender::keep_secret(size_t line, Duration now) {
  if (const auto text = trim(lines_.at(line)); stage_ && !text.empty())
    out_->push({now}, 0, event::SecretTyped{{*stage_, line, std::string(text)}});
}

void InputSender::remember_prompt(const Line& line) {
  prompt_ = clip(trim(line.text), 200);
  prompt_id_ = line.id;
  prompt_length_ = line.text.size();
}

void InputSender::acknowledge(const Line& line, Duration now) {
  typed_ahead_ = false;
  nudge_at_.reset();
  nudges_ = 0;
  answered_row_ = {line.id, line.text.size()};
  needs_clearing_ = needs_clearing_ || phase_ == Phase::repeating;
  if (phase_ == Phase::probing_secret)
    press({kill_line}, now);
  // What is half typed is still owed to the guest, since a marker need not be the answer to it.
  if (phase_ == Phase::given_up || (entered() && phase_ != Phase::between_lines))
    move_to(Phase::idle);
}

void InputSender::drop() {
  nudge_at_.reset();
  needs_clearing_ = false;
  // Keys that are repeated may be meant for the next boot's loader.
  if (phase_ == Phase::repeating)
    return;
  next_line_ = lines_.size();
  move_to(Phase::idle);
}

void InputSender::nudge(Duration now) {
  if (nudges_ < most_nudges)
    nudge_at_ = now + nudge_patience;
}

void InputSender::take_next_line(Duration now) {
  // A password prompt may be late, and a line that is typed before it is echoed.
  const bool is_unprompted_secret = next_line_ > 0 && expects_password_ && !ends_in_prompt(prompt_);
  if (next_line_ > 0)
    is_secret_ = is_password_prompt(prompt_);
  if (is_secret_ || is_unprompted_secret)
    keep_secret(next_line_, now);
  text_ = lines_.at(next_line_++);
  expects_password_ = leads_to_password(is_secret_ ? "" : prompt_, text_);
  echo_.emplace(text_, prompt_id_, prompt_length_);
  attempts_ = 0;
  typed_ = 0;
  enter_key_ = text_.back() == '\n' || text_.back() == '\r' ? text_.back() : '\0';
  if (enter_key_ != 0)
    text_.pop_back();
}

void InputSender::start_line(Duration now) {
  const bool is_line = enter_key_ != 0 && is_plain(text_);
  if (std::exchange(needs_clearing_, false) && is_line && reads_lines(prompt_))
    press({kill_line}, now);
  if (is_line || (is_secret_ && enter_key_ != 0))
    return attempt(now);
  // Keys for a menu are answered and not echoed, so they are typed once.
  press(text_, now);
  attempts_ = most_attempts;
  enter_key_ != 0 ? enter(now) : move_to(Phase::idle);
}

void InputSender::attempt(Duration now) {
  ++attempts_;
  typed_ = echoed_ = 0;
  has_echo_ = false;
  if (attempts_ > 1)
    echo_->expect_again(attempts_ > 2);
  if (!is_secret_ && !trim(text_).empty())
    return type_on(now);
  press(text_, now);
  enter(now);
}

void InputSender::retry(Duration now) {
  press({kill_line}, now);
  attempts_ < most_attempts ? attempt(now) : move_to(Phase::given_up);
}

void InputSender::type_on(Duration now) {
  const std::string piece = text_.substr(typed_, attempts_ == 1 ? piece_bytes : 1);
  press(piece, now);
  typed_ += piece.size();
  if (attempts_ > 1 && typed_ < text_.size())
    move_to(Phase::typing_slowly, now + slow_pace);
  else
    move_to(Phase::awaiting_echo,
            now + (guest_echoes_ ? late_echo_patience : echo_patience) * attempts_);
}

void InputSender::enter(Duration now) {
  press({enter_key_}, now);
  answered_ = false;
  entered_at_ = now;
  if (next_line_ < lines_.size())
    move_to(Phase::between_lines, now + pause_between_lines);
  else if (is_secret_ && is_password_prompt(prompt_) && attempts_ < most_attempts)
    move_to(Phase::entered_secret, now + late_echo_patience * attempts_);
  else if (!echo_->complete() && !is_secret_ && attempts_ < most_attempts && reads_lines(prompt_))
    move_to(Phase::entered_blind, now + answer_patience * attempts_);
  else
    move_to(Phase::idle);
}

void InputSender::observe(const Line& line, Duration now) {
  if (typed_ahead_ && is_password_prompt(line.text))
    for (size_t later = 1; later < lines_.size(); ++later)
      keep_secret(later, now);
  if (nudge_at_ && !line.finished() && !line.from_kernel && !trim(line.text).empty())
    nudge_at_.reset();
  else if (nudge_at_)
    nudge_at_ = now + nudge_patience;
  if (!has_typed_ || line.from_kernel || line.is_status)
    return;
  if (echo_)
    observe_echo(line, now);
  if (phase_ == Phase::entered_secret || phase_ == Phase::probing_secret)
    observe_secret(line, now);
  else if (!trim(line.text).empty())
    observe_answer(line, now);
}

void InputSender::observe_echo(const Line& line, Duration now) {
  const Echo::Seen seen = echo_->observe(line, entered());
  if (!seen.is_echo || is_secret_)
    return;
  guest_echoes_ = has_echo_ = true;
  const bool has_grown = seen.reached > echoed_;
  echoed_ = std::max(echoed_, seen.reached);
  if (phase_ == Phase::typing_slowly && seen.is_whole) {
    // A late echo of the first try must not cut the second short.
    echo_->expect_again(attempts_ > 2);
    echoed_ = 0;
  } else if (phase_ == Phase::entered_blind && seen.is_whole) {
    move_to(Phase::idle);
  } else if ((phase_ == Phase::awaiting_echo || phase_ == Phase::awaiting_prompt) &&
             seen.is_whole) {
    press(text_.substr(std::min(typed_, text_.size())), now);
    enter(now);
  } else if (phase_ == Phase::awaiting_echo && typed_ < text_.size() &&
             echoed_ >= trim(std::string_view(text_).substr(0, typed_)).size()) {
    type_on(now);
  } else if (phase_ == Phase::awaiting_echo && has_grown) {
    wake_ = now + late_echo_patience;
  }
}

/// A guest that has read a password starts a new line. One that has flushed its input stays silent.
void InputSender::observe_secret(const Line& line, Duration now) {
  const bool is_prompt = line.id == prompt_id_;
  const std::string_view shown =
      trim(line.text.substr(is_prompt ? std::min(prompt_length_, line.text.size()) : 0));
  const bool is_shown = !shown.empty() && (shown.ends_with(trim(text_)) ||
                                           (!line.finished() && text_.starts_with(shown)));
  guest_echoes_ = guest_echoes_ || is_shown;
  if (is_prompt && !line.finished() && shown.empty())
    return;
  if (phase_ == Phase::probing_secret) {
    press({kill_line}, now);
    if (is_shown && ++attempts_ < most_attempts)
      return move_to(Phase::entered_secret, now + late_echo_patience);
  }
  if (!is_shown || phase_ == Phase::probing_secret)
    move_to(Phase::idle);
}

void InputSender::observe_answer(const Line& line, Duration now) {
  const bool same_line = line.id == prompt_id_;
  if (phase_ == Phase::awaiting_prompt && !is_secret_ && !line.finished() &&
      ends_in_prompt(line.text)) {
    remember_prompt(line);
    echo_.emplace(text_, prompt_id_, prompt_length_);
    start_line(now);
  } else if (phase_ == Phase::between_lines) {
    remember_prompt(line);
    wake_ = std::min(now + pause_between_lines, entered_at_ + 10 * pause_between_lines);
  } else if (phase_ == Phase::entered_blind) {
    answered_ = answered_ || !same_line || line.text.size() > prompt_length_;
    // The prompt has come back, and nothing was echoed: the guest got an empty line.
    if (!same_line && line.state == Line::State::resting && trim(line.text) == prompt_) {
      remember_prompt(line);
      attempt(now);
    }
  }
  if (entered() && line.state == Line::State::resting)
    turn_page(line, now);
}

/// Pages to the end, so that the console has all of the output, and leaves the pager.
void InputSender::turn_page(const Line& line, Duration now) {
  static const Pattern more(
      R"((?:--More--.{0,30}|^:|\blines \d+-\d+(?:/\d+ \d+%)?|\(press RETURN\)|^Press RETURN to continue) *$)");
  static const Pattern end(R"(\(END\) *$)");
  const std::pair row{line.id, line.text.size()};
  if (const bool is_at_end = end.matches(line.text); (is_at_end || more.matches(line.text)) &&
                                                     !(echo_ && echo_->find(line, true)) &&
                                                     std::exchange(answered_row_, row) != row)
    press(is_at_end ? "q" : " ", now);
}

void InputSender::on_missing_echo(Duration now) {
  if (has_echo_ || (guest_echoes_ && attempts_ < 3 && reads_lines(prompt_)))
    return retry(now);
  // Either all was dropped or the guest does not echo. Enter is harmless in the first case.
  press(text_.substr(typed_), now);
  enter(now);
}

void InputSender::act(Duration now) {
  if (!std::exchange(wake_, std::nullopt)) {
    nudge_at_.reset();
    ++nudges_;
    return entered() ? press("\n", now) : void();
  }
  if (phase_ == Phase::between_lines)
    take_next_line(now);
  if (phase_ == Phase::between_lines || phase_ == Phase::awaiting_prompt) {
    start_line(now);
  } else if (phase_ == Phase::typing_slowly) {
    type_on(now);
  } else if (phase_ == Phase::awaiting_echo) {
    on_missing_echo(now);
  } else if (phase_ == Phase::entered_blind && !answered_) {
    attempt(now);
  } else if (phase_ == Phase::repeating) {
    press(text_, now);
    wake_ = now + interval_;
  } else if (phase_ == Phase::entered_secret && guest_echoes_) {
    // Without Enter, since a guest that was only slow may be at its shell by now.
    press(text_, now);
    move_to(Phase::probing_secret, now + echo_patience);
  } else if (phase_ == Phase::probing_secret) {
    ++attempts_;
    enter(now);
  }
}

void InputSender::press(std::string keys, Duration now) {
  if (live_ && now >= still_until_ && !keys.empty())
    out_->push({now}, 0, event::Keys{std::move(keys)});
}

bool InputSender::is_echo(const Line& line, const Pattern& pattern, Span match) const {
  const auto span = echo_ ? echo_->find(line, entered() || !live_) : std::nullopt;
  // A line editor draws its prompt again before the line, and when the line is erased.
  const size_t own_end = span ? span->begin : entered() || attempts_ < 2 ? 0 : line.text.size();
  if (line.id != prompt_id_ && match.end <= own_end &&
      trim(line.text.substr(0, own_end)) == prompt_)
    return true;
  if (!span || !span->overlaps(match))
    return false;
  // "got hello" is an answer to "hello", unless the pattern would be content with "hello".
  return line.id == prompt_id_
             ? match.end <= span->end
             : pattern.matches(line.text.substr(span->begin, span->end - span->begin));
}

} // namespace bootfarm
