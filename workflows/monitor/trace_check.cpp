#include "workflows/monitor/trace_check.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "host/trace_file.hpp"
#include "models/campaign/evidence.hpp"
#include "models/errors.hpp"
#include "models/run/property_watch.hpp"
#include "reports/temporal/report.hpp"

namespace bootfarm {
namespace {

class TraceSession {
public:
  TraceSession(const MonitorArguments& arguments, const ConsoleRules& rules)
      : arguments_(&arguments), rules_(&rules), specification_(rules.profile.specification.get()) {
    if (arguments.steer)
      port_ = open_output(*arguments.steer, O_APPEND | O_NOCTTY);
  }

  Exit check() {
    const bool has_propositions = arguments_->formula || !specification_->propositions.empty();
    const auto unseen =
        read_trace(arguments_->trace, *rules_, has_propositions,
                   {[this](const Record& record) { take(record); },
                    [this](const Event& event) { take(event); }, [this] { flush(); }});
    if (records_ == 0)
      say(fmt::format("{} has no event that the properties look at", arguments_->trace));
    else if (!unseen.empty())
      say(fmt::format("note: never true in the trace: {}", fmt::join(unseen, ", ")));
    checker_.finish(run_time_ > Duration{});
    if (!is_stepwise())
      tell();
    const Exit exit = conclude();
    flush();
    return exit;
  }

  /// What was known before the trace's fault is still told.
  ~TraceSession() { print(output_); }

private:
  bool is_stepwise() const { return arguments_->formula && arguments_->json; }

  void take(const Record& record) {
    if (record.is_on_run_clock() && record.is_timed)
      checker_.let_run_time_pass(record.time);
    checker_.add(record);
    if (record.kind == Record::Kind::start)
      return;
    ++records_;
    if (is_stepwise())
      report_.add_step(output_, records_, record.line, checker_.monitor(0),
                       checker_.take_violations());
    else if (checker_.has_news() || !specification_->rules.empty())
      tell();
  }

  void take(const Event& event) {
    if (!std::holds_alternative<event::Found>(event.what))
      checker_.let_run_time_pass(run_time_ = std::max(run_time_, event.stamp.at));
    feed_checker(checker_, rules_->profile, event);
    records_ += std::holds_alternative<event::Traced>(event.what) ||
                        std::holds_alternative<event::StageReached>(event.what)
                    ? 1
                    : 0;
    tell();
  }

  void tell() {
    for (const Violation& violation : checker_.take_violations())
      output_ += report_.violation(violation);
    for (const Steered& steered : checker_.feedback().take_answered())
      output_ += report_.steering(steered);
  }

  void flush() {
    const std::string commands = checker_.feedback().take_commands();
    if (port_ && !commands.empty() &&
        write(port_.get(), commands.data(), commands.size()) != std::ssize(commands))
      throw HostError(describe_errno("cannot write to " + arguments_->steer.value_or("")));
    print(std::exchange(output_, {}));
    std::fflush(stdout);
  }

  Exit conclude() {
    Decision decision = checker_.gap() || records_ == 0 ? Decision::inconclusive : Decision::accept;
    if (checker_.gap())
      output_ += report_.gap(*checker_.gap());
    std::vector<uint64_t> exercised;
    for (size_t i = 0; i < specification_->properties.size(); ++i) {
      const Standing standing = checker_.standing(i);
      exercised.push_back(is_exercised(standing.result) ? 1 : 0);
      const bool is_open = standing.result == PropertyResult::left_open;
      if (standing.result == PropertyResult::violated ||
          (is_open && !specification_->properties[i].is_ongoing))
        decision = Decision::reject;
      else if (standing.result == PropertyResult::unjudged || (is_open && arguments_->formula))
        decision = std::max(decision, Decision::inconclusive);
      if (!is_stepwise())
        output_ += report_.standing(i, standing);
      else if (!standing.reason.empty())
        say(fmt::format("{}: {}", name_of(standing.result), standing.reason));
    }
    return exit_for(earned(decision, idle_properties(rules_->profile.gate, exercised)));
  }

  const MonitorArguments* arguments_;
  const ConsoleRules* rules_;
  const Specification* specification_;
  Checker checker_{*specification_};
  MonitorReport report_{*specification_, arguments_->json};
  Fd port_;
  std::string output_;
  uint64_t records_ = 0;
  Duration run_time_{};
};

} // namespace

Exit check_trace(const MonitorArguments& arguments, const ConsoleRules& rules) {
  return TraceSession(arguments, rules).check();
}

} // namespace bootfarm
