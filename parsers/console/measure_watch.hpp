#pragma once

#include "parsers/console/event_queue.hpp"
#include "parsers/console/input_sender.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Raises an event for each match of a measure. Nothing before its own command counts, nor behind
/// one that has printed a match, so two measures may have a pattern as plain as a number.
class MeasureWatch {
public:
  MeasureWatch(const ConsoleRules& rules, const InputSender& input, EventQueue& out)
      : rules_(&rules), input_(&input), out_(&out), states_(rules.measures.size()) {}

  /// A finished line. If `may_be_cut`, a number at its very end may lack digits, and is passed
  /// over.
  void observe(Line line, bool may_be_cut);

private:
  struct State {
    /// Since the shell's last job ended.
    std::optional<event::Measured> latest;
    bool has_own_match = false;
  };

  std::optional<event::Measured> last_match(size_t measure, const Line& line,
                                            bool may_be_cut) const;

  const ConsoleRules* rules_;
  const InputSender* input_;
  EventQueue* out_;
  std::vector<State> states_;
};

} // namespace bootfarm
