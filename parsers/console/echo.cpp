#include "parsers/console/echo.hpp"

#include <numeric>

#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

// A shorter match in the midst of other text is chance.
constexpr size_t telling_length = 4;
constexpr std::string_view prompt_ends = "#$>%";

/// Text without its blanks, and where each character stood.
struct Squeezed {
  std::string text;
  std::vector<size_t> places;

  explicit Squeezed(std::string_view line, size_t from = 0) {
    for (size_t i = from; i < line.size(); ++i)
      if (line[i] != ' ' && line[i] != '\t') {
        text += line[i];
        places.push_back(i);
      }
  }

  Span span(size_t begin, size_t length) const {
    return {places[begin], places[begin + length - 1] + 1};
  }
};

bool is_subsequence(std::string_view part, std::string_view whole) {
  for (const char c : whole)
    if (!part.empty() && part.front() == c)
      part.remove_prefix(1);
  return part.empty();
}

} // namespace

bool ends_in_prompt(std::string_view text) {
  text = trim(text);
  return !text.empty() && prompt_ends.find(text.back()) != std::string_view::npos;
}

Echo::Echo(std::string_view typed, uint64_t prompt_id, size_t prompt_length)
    : typed_(trim(typed)), prompt_{prompt_id, prompt_length} {}

void Echo::expect_again(bool anywhere) {
  retry_ = last_row_;
  may_start_anywhere_ = anywhere;
  carried_ = 0;
  complete_ = false;
  echo_id_ = 0;
}

Echo::Run Echo::run_from(std::string_view row, size_t at, size_t from) const {
  const size_t length =
      std::ranges::mismatch(row.substr(at), std::string_view(typed_).substr(from)).in2 -
      std::string_view(typed_).substr(from).begin();
  const std::string_view rest = length > 0 ? trim(row.substr(at + length)) : "?";
  return {
      {at, at + length}, from + length, rest.empty() || rest == "<" || rest == ">" || rest == "*"};
}

/// Anything else before the echo is input that the line has besides ours.
bool Echo::may_start(const Line& line, size_t at) const {
  const std::string_view before = line.text.substr(0, at);
  const size_t text_end = before.find_last_not_of(' ') + 1;
  // Once the echo is complete, only a line editor's redraw after its prompt is echo again.
  if (complete_ || ends_in_prompt(before))
    return ends_in_prompt(before);
  const auto follows = [&](const Place& place) {
    return line.id == place.id && text_end <= place.length && at >= place.length;
  };
  return may_start_anywhere_ || follows(prompt_) || follows(retry_) || text_end == 0 ||
         std::string_view(":?])").find(before[text_end - 1]) != std::string_view::npos ||
         static_cast<unsigned char>(before[text_end - 1]) >= 0x80;
}

size_t Echo::carried_to(const Line& line) const {
  return carried_ - (carried_ > 0 && blank_on_line_ == line.number ? 1 : 0);
}

std::optional<Echo::Run> Echo::best_run(const Line& line) const {
  const std::string_view row = line.text;
  std::optional<Run> best;
  const auto consider = [&](const Run& run, bool is_expected) {
    const size_t length = run.span.end - run.span.begin;
    if (length > 0 &&
        (run.fills_row || (is_expected && length >= telling_length) ||
         (is_expected && run.reached == typed_.size())) &&
        (!best || run.reached > best->reached))
      best = run;
  };
  // The prompt itself may hold the first words of the line.
  for (size_t at = line.id == prompt_.id ? row.substr(0, prompt_.length).find_last_not_of(' ') + 1
                                         : 0;
       (at = row.find(typed_.front(), at)) != std::string_view::npos; ++at)
    if (may_start(line, at)) {
      const Run run = run_from(row, at, 0);
      consider(line.id == prompt_.id ? Run{run.span, run.reached, run.fills_row || line.finished()}
                                     : run,
               true);
    }
  // A row may show again what the rows before it had. One that scrolls has a mark on its left.
  const size_t carried = carried_to(line);
  const bool is_scrolled = row.starts_with('<');
  const size_t latest = complete_ && is_scrolled ? typed_.size() : carried;
  for (size_t from = 0; from <= latest && (latest > 0 || is_scrolled); ++from) {
    consider(run_from(row, 0, from), from == carried);
    if (is_scrolled)
      consider(run_from(row, 1, from), from == carried);
  }
  return best;
}

std::optional<Span> Echo::find_damaged(const Line& line, bool entered) const {
  const Squeezed shown(line.text, line.id == prompt_.id ? prompt_.length : 0);
  const std::string typed = Squeezed(typed_).text;
  if (complete_ || shown.text.empty())
    return std::nullopt;
  if (const size_t at = shown.text.find(typed); at != std::string::npos)
    return shown.span(at, typed.size());
  const bool is_telling = line.id == prompt_.id || carried_ > 0 ||
                          shown.text.size() >= std::min(telling_length, typed.size() / 2);
  if (!entered && is_telling && is_subsequence(shown.text, typed))
    return shown.span(0, shown.text.size());
  // A character that was changed on the way leaves most of the rest.
  if (!entered && line.id == prompt_.id && !line.finished() && shown.text.size() == typed.size() &&
      2 * std::inner_product(typed.begin(), typed.end(), shown.text.begin(), size_t{}, std::plus(),
                             std::equal_to()) >=
          typed.size())
    return shown.span(0, shown.text.size());
  return std::nullopt;
}

std::optional<Span> Echo::find(const Line& line, bool entered) const {
  if (line.id == echo_id_)
    return echo_span_;
  if (line.from_kernel || line.is_status || typed_.empty() ||
      line.text.size() > 8 * limits::typed_line_bytes)
    return std::nullopt;
  const auto run = best_run(line);
  if (run && run->reached == typed_.size())
    return run->span;
  const auto damaged = find_damaged(line, entered);
  if (damaged || !run)
    return damaged;
  // Until Enter, what follows the sound part of an open row is the rest of a damaged echo.
  return Span{run->span.begin, entered || line.finished() ? run->span.end : line.text.size()};
}

Echo::Seen Echo::observe(const Line& line, bool entered) {
  last_row_ = {line.id, line.text.size()};
  const auto span = line.id == echo_id_ ? std::nullopt : find(line, entered);
  const auto run = span ? best_run(line) : std::nullopt;
  // What has no line end behind the echo is more input, unless it is the prompt, come late.
  const bool is_whole = run && run->reached == typed_.size() &&
                        (run->fills_row || line.finished() || ends_in_prompt(line.text));
  if (line.finished() && complete_) {
    carried_ = run && run->fills_row && !is_whole ? run->reached : 0;
  } else if (line.finished() && run) {
    carried_ = std::max(carried_to(line), run->reached);
  }
  if (line.finished() && run)
    blank_on_line_ =
        run->span.end == line.text.size() && line.text.back() == ' ' && run->reached == carried_
            ? std::optional(line.number)
            : std::nullopt;
  if (is_whole) {
    complete_ = true;
    carried_ = 0;
    echo_id_ = line.id;
    echo_span_ = run->span;
  }
  return {span.has_value(), run ? run->reached : 0, is_whole};
}

} // namespace bootfarm
