#include "parsers/console/boot_splitter.hpp"

namespace bootfarm {
namespace {

// What the judge has read past the start of the next boot is read again, so it gets little at once.
constexpr size_t step = 512;

/// Just past the line end at or after `at`, or else the end of the text.
size_t line_end(std::string_view text, size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

} // namespace

void BootSplitter::begin_boot() {
  judge_.emplace(*rules_, false);
  clock_ = LogClock(*rules_);
  read_ = start_;
  lines_before_ += std::exchange(lines_passed_on_, 0);
}

void BootSplitter::take(std::string_view lines) {
  text_ += lines;
  while (read_ < text_.size()) {
    const size_t end = line_end(text_, read_ + step);
    judge_->add(clock_.stamp(std::string_view(text_).substr(read_, end - read_)));
    read_ = end;
    if (const auto line = judge_->next_boot())
      split(*line);
  }
  if (text_.size() < 2 * limits::boot_lookback_bytes)
    return;
  const size_t old = text_.size() - limits::boot_lookback_bytes;
  if (old > start_)
    pass_on(std::min(line_end(text_, old), old + limits::kib) - start_);
  text_.erase(0, start_);
  read_ -= std::exchange(start_, 0);
}

void BootSplitter::pass_on(size_t bytes) {
  const auto lines = std::string_view(text_).substr(start_, bytes);
  for (size_t at = lines.find('\n'); at != lines.npos; at = lines.find('\n', at + 1))
    ++lines_passed_on_;
  sink_.lines(*judge_, lines);
  start_ += bytes;
}

void BootSplitter::split(uint64_t line) {
  size_t end = start_;
  // A boot has at least one line, even if a bare CR put the next one's start on it too.
  for (uint64_t number = lines_passed_on_ + 1; number < std::max<uint64_t>(line, 2); ++number)
    end = line_end(text_, end);
  pass_on(end - start_);
  judge_->was_leftover() ? sink_.leftover() : sink_.boot(*judge_, lines_before_, false);
  begin_boot();
}

void BootSplitter::finish() {
  take(lines_.finish());
  // The last line may have no end, and still begin a boot.
  for (judge_->add({clock_.end()}); judge_->next_boot(); judge_->add({clock_.end()})) {
    split(judge_->next_boot().value_or(0));
    take({});
  }
  pass_on(text_.size() - start_);
  sink_.boot(*judge_, lines_before_, true);
}

} // namespace bootfarm
