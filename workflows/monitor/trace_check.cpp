#include "workflows/monitor/trace_check.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "host/trace_file.hpp"
#include "models/campaign/evidence.hpp"
#include "models/run/property_watch.hpp"

namespace bootfarm {
namespace {

Decision decide_trace(const Checker& checker, const Profile& profile, bool is_formula) {
  Decision decision = checker.gap() ? Decision::inconclusive : Decision::accept;
  std::vector<uint64_t> exercised;
  for (const Property& property : profile.specification->properties) {
    const PropertyResult result = checker.standing(exercised.size()).result;
    exercised.push_back(is_exercised(result) ? 1 : 0);
    const bool is_open = result == PropertyResult::left_open;
    if (result == PropertyResult::violated || (is_open && !property.is_ongoing))
      decision = Decision::reject;
    else if (result == PropertyResult::unjudged || (is_open && is_formula))
      decision = std::max(decision, Decision::inconclusive);
  }
  return earned(decision, idle_properties(profile.gate, exercised));
}

} // namespace

Decision check_trace(const TraceOptions& options, const ConsoleRules& rules, Checker& checker,
                     Observer& observer) {
  const Fd port = options.steer ? open_output(*options.steer, O_APPEND | O_NOCTTY) : Fd();
  uint64_t steps = 0;
  Duration run_time{};
  const auto take_record = [&](const Record& record) {
    if (record.is_on_run_clock() && record.is_timed)
      checker.let_run_time_pass(record.time);
    checker.add(record);
    if (record.kind != Record::Kind::start)
      options.on_step(checker, ++steps, record.line);
  };
  const auto take_event = [&](const Event& event) {
    if (!std::holds_alternative<event::Found>(event.what))
      checker.let_run_time_pass(run_time = std::max(run_time, event.stamp.at));
    feed_checker(checker, rules.profile, event);
    steps += std::holds_alternative<event::Traced>(event.what) ||
                     std::holds_alternative<event::StageReached>(event.what)
                 ? 1
                 : 0;
    options.on_step(checker, 0, 0);
  };
  const auto catch_up = [&] {
    const std::string commands = checker.feedback().take_commands();
    if (port && !commands.empty() &&
        write(port.get(), commands.data(), commands.size()) != std::ssize(commands))
      throw HostError(describe_errno("cannot write to " + options.steer.value_or("")));
    options.on_caught_up();
  };
  const bool has_propositions =
      options.is_formula || !rules.profile.specification->propositions.empty();
  const auto unseen =
      read_trace(options.path, rules, has_propositions, {take_record, take_event, catch_up});
  if (steps == 0)
    observer.note(options.path + " has no event that the properties look at");
  else if (!unseen.empty())
    observer.note(fmt::format("note: never true in the trace: {}", fmt::join(unseen, ", ")));
  checker.finish(run_time > Duration{});
  options.on_step(checker, 0, 0);
  catch_up();
  return std::max(decide_trace(checker, rules.profile, options.is_formula),
                  steps == 0 ? Decision::inconclusive : Decision::accept);
}

} // namespace bootfarm
