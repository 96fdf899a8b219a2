#pragma once

#include "parsers/console/check_output.hpp"
#include "parsers/console/event_queue.hpp"
#include "parsers/console/input_sender.hpp"
#include "parsers/console/pattern_watch.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Follows the markers through the stages, and then the shell checks, typing what each asks for.
class StageTracker {
public:
  StageTracker(const ConsoleRules& rules, InputSender& input, PatternWatch& watched,
               EventQueue& out);

  void observe(const Line& line, Duration now);

  size_t reached() const { return stage_; }

  /// What is typed to run a shell check. Its echo cannot be taken for its result.
  static std::string shell_line(const ShellCheck& check, size_t index);

private:
  std::optional<Span> find(const Line& line, size_t stage, size_t marker) const;
  std::optional<Span> find_awaited(const Line& line);
  std::optional<size_t> find_later(const Line& line, size_t before) const;
  void reach(const Line& line, Span span, Duration now);
  void observe_check(const Line& line, Duration now);
  void type_check(const Line& line, size_t prompt_end, Duration now);

  const ConsoleRules* rules_;
  InputSender* input_;
  PatternWatch* watched_;
  EventQueue* out_;
  size_t stage_ = 0;
  /// Which of the awaited stage's markers have come.
  std::vector<bool> seen_;
  bool any_seen_ = false;
  bool skipped_ = false;
  /// The text that reached the last stage. It cannot count again.
  uint64_t used_id_ = 0;
  size_t used_end_ = 0;
  size_t check_ = 0;
  CheckOutput check_output_;
};

} // namespace bootfarm
