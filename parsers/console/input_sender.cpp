#include "parsers/console/input_sender.hpp"

#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr unsigned most_attempts = 6;
// The guest's kernel echoes, so this is ample even when its programs are slow.
constexpr Duration echo_patience = 400ms;
// A line that brought neither an echo nor an answer for this long was lost.
constexpr Duration answer_patience = 1500ms;
// `login` throws away what is typed before its prompt.
constexpr Duration pause_between_lines = 300ms;
// A retry is typed at a pace that a polled UART keeps up with.
constexpr Duration slow_pace = 10ms;
constexpr char kill_line = '\x15';

bool is_password_prompt(std::string_view prompt) {
  static const Pattern secret(R"((?i)(?:pass(?:word|wort| ?phrase|code)|\bpin\b)[^:]*:?\s*$)");
  return secret.matches(prompt);
}

bool is_shell_prompt(std::string_view prompt) {
  return !prompt.empty() && std::string_view("#$>%").find(prompt.back()) != std::string_view::npos;
}

} // namespace

void InputSender::type(const Input& input, const Line& prompt, size_t marker_end, Duration now) {
  lines_ = typed_lines(input.text);
  next_line_ = 0;
  stage_ = input.stage;
  phase_ = Phase::idle;
  typed_ahead_ = false;
  wake_.reset();
  remember_prompt(prompt);
  // In a saved log the prompt's line holds the echo already.
  if (prompt.finished())
    prompt_length_ = marker_end;
  is_secret_ = input.is_secret || is_password_prompt(prompt_) ||
               is_password_prompt(prompt.text.substr(0, prompt_length_));
  if (input.verify)
    start_line(now);
  else
    type_blind(input, now);
}

void InputSender::type_blind(const Input& input, Duration now) {
  for (size_t line = 0; line < lines_.size(); ++line)
    if (line == 0 ? is_secret_ : leads_to_password(line == 1 ? prompt_ : "", lines_[line - 1]))
      keep_secret(line, now);
  next_line_ = lines_.size();
  typed_ahead_ = lines_.size() > 1;
  echo_.reset();
  press(std::string(input.text), now);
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

void InputSender::acknowledge() {
  typed_ahead_ = false;
  // What is half typed is still owed to the guest, since a marker need not be the answer to it.
  if (phase_ == Phase::entered_blind) {
    phase_ = Phase::idle;
    wake_.reset();
  }
}

void InputSender::start_line(Duration now) {
  // A password prompt may be late, and a line that is typed before it is echoed.
  const bool is_unprompted_secret =
      next_line_ > 0 && expects_password_ && !is_shell_prompt(prompt_);
  if (next_line_ > 0)
    is_secret_ = is_password_prompt(prompt_);
  if (is_secret_ || is_unprompted_secret)
    keep_secret(next_line_, now);
  text_ = lines_.at(next_line_++);
  expects_password_ = leads_to_password(is_secret_ ? "" : prompt_, text_);
  echo_.emplace(std::string(trim(text_)), prompt_id_, prompt_length_);
  attempts_ = 0;
  enter_key_ = text_.back();
  if (enter_key_ != '\n' && enter_key_ != '\r') {
    // Single keys, as for a boot menu, are answered and not echoed.
    press(text_, now);
    phase_ = Phase::idle;
    wake_.reset();
    return;
  }
  text_.pop_back();
  attempt(now);
}

void InputSender::attempt(Duration now) {
  ++attempts_;
  typed_ = 0;
  echo_->expect_again();
  type_on(now);
}

void InputSender::type_on(Duration now) {
  const size_t count = attempts_ == 1 ? text_.size() : std::min<size_t>(1, text_.size());
  press(text_.substr(typed_, count), now);
  typed_ += count;
  phase_ = typed_ < text_.size() ? Phase::typing : Phase::awaiting_echo;
  wake_ = now + (phase_ == Phase::typing ? slow_pace : echo_patience * attempts_);
  if (phase_ == Phase::awaiting_echo && (trim(text_).empty() || is_secret_))
    enter(now);
}

void InputSender::enter(Duration now) {
  press(std::string(1, enter_key_), now);
  answered_ = false;
  entered_at_ = now;
  phase_ = Phase::idle;
  wake_.reset();
  if (next_line_ < lines_.size()) {
    phase_ = Phase::between_lines;
    wake_ = now + pause_between_lines;
  } else if (!echo_->complete() && !is_secret_ && attempts_ < most_attempts) {
    phase_ = Phase::entered_blind;
    wake_ = now + answer_patience * attempts_;
  }
}

void InputSender::observe(const Line& line, Duration now) {
  if (typed_ahead_ && is_password_prompt(line.text))
    for (size_t later = 1; later < lines_.size(); ++later)
      keep_secret(later, now);
  if (!echo_ || line.from_kernel)
    return;
  const bool echoed = echo_->observe(line, entered());
  guest_echoes_ = guest_echoes_ || echoed;
  const std::string_view text = trim(line.text);
  // A late echo of the first try must not cut the second short.
  if (phase_ == Phase::awaiting_echo && echo_->complete()) {
    enter(now);
  } else if (phase_ == Phase::awaiting_echo && echoed) {
    wake_ = now + echo_patience;
  } else if (phase_ == Phase::between_lines && !text.empty()) {
    remember_prompt(line);
    wake_ = std::min(now + pause_between_lines, entered_at_ + 10 * pause_between_lines);
  } else if (phase_ == Phase::entered_blind && echo_->complete()) {
    acknowledge();
  } else if (phase_ == Phase::entered_blind && !text.empty()) {
    const bool same_line = line.id == prompt_id_;
    answered_ = answered_ || !same_line || line.text.size() > prompt_length_;
    // The prompt has come back, and nothing was echoed: the guest got an empty line.
    if (!same_line && line.state == Line::State::resting && text == prompt_) {
      remember_prompt(line);
      attempt(now);
    }
  }
}

void InputSender::act(Duration now) {
  wake_.reset();
  if (phase_ == Phase::typing) {
    type_on(now);
  } else if (phase_ == Phase::between_lines) {
    start_line(now);
  } else if (phase_ == Phase::awaiting_echo && guest_echoes_ && attempts_ < most_attempts) {
    press(std::string(1, kill_line), now);
    attempt(now);
  } else if (phase_ == Phase::awaiting_echo) {
    // Either all was dropped or the guest does not echo. Enter is harmless in the first case.
    enter(now);
  } else if (phase_ == Phase::entered_blind && !answered_) {
    attempt(now);
  }
}

void InputSender::press(std::string keys, Duration now) {
  if (live_ && now >= still_until_ && !keys.empty())
    out_->push({now}, 0, event::Keys{std::move(keys)});
}

bool InputSender::is_echo(const Line& line, const Pattern& pattern, Span match) const {
  const auto span = echo_ ? echo_->find(line, entered() || !live_) : std::nullopt;
  if (!span || !span->overlaps(match))
    return false;
  // "got hello" is an answer to "hello", unless the pattern would be content with "hello".
  return line.id == prompt_id_
             ? match.end <= span->end
             : pattern.matches(line.text.substr(span->begin, span->end - span->begin));
}

} // namespace bootfarm
