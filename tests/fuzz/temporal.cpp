// Formulas, specifications, and the traces that they are checked on.

#include "host/trace_file.hpp"
#include "models/errors.hpp"
#include "models/run/property_watch.hpp"
#include "models/statistics/random.hpp"
#include "parsers/temporal/specification_reader.hpp"
#include "reports/temporal/report.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

std::vector<Truth> verdicts_of(const Specification& rules, uint64_t seed) {
  Checker checker(rules);
  checker.add({.kind = Record::Kind::start, .value = hook::all});
  Random random(seed);
  std::vector<Truth> verdicts;
  for (int step = 0; step < 12; ++step) {
    checker.add(
        {.kind = Record::Kind::propositions, .time = step * 1ms, .propositions = random.next()});
    verdicts.push_back(checker.monitor(0).verdict());
    expect(step == 0 || verdicts[step - 1] == Truth::open || verdicts[step - 1] == verdicts[step],
           "a verdict is final");
  }
  return verdicts;
}

void take_formula(std::string_view input) {
  const Specification given = read_formula(std::string(input), true);
  graphviz(given);
  const auto verdicts = verdicts_of(given, input.size());
  if (!given.properties.front().demands.deadlines.empty())
    return;
  const auto opposite = verdicts_of(read_formula("!(" + std::string(input) + "\n)"), input.size());
  for (size_t step = 0; step < verdicts.size(); ++step)
    expect((verdicts[step] == Truth::yes) == (opposite[step] == Truth::no) &&
               (verdicts[step] == Truth::no) == (opposite[step] == Truth::yes),
           "a negation has the opposite verdict");
}

Inputs formula_seeds() {
  return {"G(s -> ((!b & p) U e))",
          "G(a -> F[5ms] b) && G(c -> d within 2 s)",
          "[]<> a <-> X (b R c) W \"d e\"",
          "G(a -> O[0, 3ms] b | H !c | Y d S e) xor GF z M y",
          "start(a) when count(b) * 2 >= 0x10 or [a, b) /* c */",
          "G(time(a) - time(b) < 5us ∧ ¬defined(time(c)))"};
}

void tell_all(Checker& checker, const Specification& rules) {
  checker.finish();
  const MonitorReport report(rules, true);
  for (const Violation& violation : checker.take_violations())
    report.violation(violation);
  for (const Steered& steered : checker.feedback().take_answered())
    report.steering(steered);
  for (size_t property = 0; property < rules.properties.size(); ++property)
    report.standing(property, checker.standing(property));
}

ConsoleRules rules_for(Specification read) {
  return ConsoleRules({.specification = std::make_shared<const Specification>(std::move(read))});
}

void follow_trace(const fs::path& file, const ConsoleRules& rules,
                  const std::function<void(const Record&)>& take) {
  const auto take_event = [&](const Event& event) {
    if (const auto* traced = std::get_if<event::Traced>(&event.what))
      take(traced->record);
  };
  read_trace(file, rules, !rules.profile.specification->propositions.empty(),
             {take, take_event, [] {}});
}

void take_specification(std::string_view input) {
  static const auto tour = [] {
    std::vector<Record> records;
    follow_trace(scratch_file("trace", files_in("tests/data/traces", "tour.log").at(0)),
                 rules_for({}), [&](const Record& record) { records.push_back(record); });
    return records;
  }();
  const Specification given = read_specification({{"fuzz.spec", std::string(input)}});
  hooks_header(given);
  given.canonical();
  Checker checker(given);
  for (const Record& record : tour)
    checker.add(record);
  tell_all(checker, given);
}

Inputs specification_seeds() {
  Inputs seeds = files_in("config/specs");
  seeds.push_back(files_in("tests/data/traces", ".spec").at(0));
  return seeds;
}

void take_trace(std::string_view input) {
  static const ConsoleRules of_events = [] {
    std::vector<SpecificationFile> files;
    for (std::string& text : specification_seeds())
      files.push_back({std::to_string(files.size()), std::move(text)});
    return rules_for(read_specification(files));
  }();
  static const ConsoleRules of_propositions =
      rules_for(read_formula("G(a -> F[5ms] b) & G(c -> O[1s] a)"));
  const ConsoleRules& rules = input.starts_with('[') ? of_propositions : of_events;
  const Specification& checked = *rules.profile.specification;
  Checker checker(checked);
  follow_trace(scratch_file("trace", input), rules, [&](const Record& record) {
    checker.add(record);
    json_record(record, checked);
  });
  tell_all(checker, checked);
}

Inputs trace_seeds() {
  Inputs seeds = files_in("tests/data/traces", ".log");
  seeds.push_back(files_in("tests/data/traces", ".dump").at(0));
  seeds.emplace_back(R"(["a"]
{"time": 0.25, "true": ["a", "c"]}
{"time": 0.5, "b": true})");
  seeds.emplace_back(R"({"event": "create", "time": 0, "name": "a", "value": 2}
{"event": "run", "time": 0.25, "name": "a"}
{"event": "console", "time": 1, "name": "mounted"})");
  return seeds;
}

} // namespace

const Target formula{take_formula, formula_seeds};
const Target specification{take_specification, specification_seeds};
const Target trace{take_trace, trace_seeds};

} // namespace bootfarm::fuzz
