#pragma once

#include <deque>

#include "models/run/boot_plan.hpp"
#include "parsers/console/check_sequence.hpp"
#include "parsers/console/pattern_watch.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Follows the markers through the stages, typing what each asks for.
class StageTracker {
public:
  StageTracker(const ConsoleRules& rules, InputSender& input, PatternWatch& watched,
               GuestShell& shell, CheckSequence& checks, BootPlan& plan, EventQueue& out);

  void observe(const Line& line, Duration now, bool may_be_leftover);

  /// The line of a `run` stage has ended.
  void take_result(const GuestShell::Result& result, const Line& line);
  /// Another boot has begun, in which the stages begin again from `first_stage` if that is given.
  void start_over(std::optional<size_t> first_stage);

  size_t reached() const { return stage_; }
  /// A marker has come before its turn.
  bool is_out_of_order() const { return is_out_of_order_; }
  /// That one was left of the boot before.
  void forgive() { is_out_of_order_ = false; }

private:
  struct Found {
    size_t stage = 0;
    Span span;
  };

  void await(size_t stage);
  void run_if_asked(GuestShell::Prompt prompt, bool verify, const Line& line, size_t prompt_end,
                    Duration now);
  std::optional<Span> find(const Line& line, size_t stage, size_t marker) const;
  std::optional<Span> find_torn_prompt(const Line& line, const Pattern& marker) const;
  std::optional<Found> find_awaited(const Line& line);
  std::optional<size_t> find_later(const Line& line, size_t before) const;
  void look_for_buried_prompt(const Line& line, Duration now);
  void reach(const Line& line, Found found, Duration now);

  const ConsoleRules* rules_;
  InputSender* input_;
  PatternWatch* watched_;
  GuestShell* shell_;
  CheckSequence* checks_;
  BootPlan* plan_;
  EventQueue* out_;
  size_t stage_ = 0;
  /// For that stage, and each that may come in its place, which of the markers have come.
  std::vector<std::vector<bool>> seen_;
  bool any_seen_ = false;
  bool is_out_of_order_ = false;
  /// The text that reached the last stage. It cannot count again.
  uint64_t used_id_ = 0;
  size_t used_end_ = 0;
  /// The starts of the last lines of programs since then, one of which may be that of a prompt.
  std::deque<std::string> recent_;
};

} // namespace bootfarm
