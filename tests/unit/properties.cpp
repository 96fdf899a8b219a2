// The rules of PEDL and MEDL, one by one, as docs/languages.md gives them.

#include <fmt/format.h>

#include "models/run/watch.hpp"
#include "models/text.hpp"
#include "parsers/console/wire.hpp"
#include "parsers/quantities.hpp"
#include "parsers/temporal/json_trace.hpp"
#include "parsers/temporal/specification_reader.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace properties {
namespace {

using namespace scripted;

const std::string objects =
    "monobj task a; monobj task b; monobj queue q; monobj mutex m; monobj interrupt i = 9;"
    "monobj mark x; monobj mark y;";

Specification specify(const std::string& pedl, const std::string& medl) {
  return read_specification(
      {{"test", fmt::format("Mobscr\n{} {} END\nEventspec\n{} END", objects, pedl, medl)}});
}

/// The records of a script such as "create a 3, run a", a millisecond apart from 1 ms on.
std::vector<Record> records(const Specification& specification, const std::string& script) {
  JsonTrace trace(specification, true);
  std::vector<Record> all;
  std::istringstream lines("start 0 127," + script);
  for (std::string line; std::getline(lines, line, ',');) {
    std::string kind;
    std::string name;
    std::string value = "0";
    std::istringstream(line) >> kind >> name >> value;
    const std::string json =
        fmt::format(R"({{"event": "{}", "name": "{}", "value": {}, "time": {}e-3{}}}{:64})", kind,
                    name, parse_number(value) ? value : std::to_string(id_of_name(value)),
                    all.size(), parse_number(name) ? ", \"id\": " + name : "", "");
    all.push_back(trace.read(trim(json), all.size()));
  }
  return all;
}

/// The records at whose step an expression holds.
std::string where(const std::string& expression, const std::string& script) {
  const Specification specification =
      specify(fmt::format("export condition C; condition C = {};", expression), "");
  const Circuit circuit(specification.terms, specification.exports);
  Signals signals(circuit, undefined, {});
  World world(specification.objects);
  std::vector<uint64_t> lines;
  for (const Record& record : records(specification, script)) {
    REQUIRE(!world.apply(record));
    if (signals.step({record, world, {}}, record.time) &&
        signals.holds(circuit.cell_of(specification.exports.front())))
      lines.push_back(record.line);
  }
  return fmt::format("{}", fmt::join(lines, " "));
}

void check_where(const std::string& expression, const std::string& script,
                 const std::string& expected) {
  CHECK_MESSAGE(where(expression, script) == expected, expression);
}

struct Checked {
  Specification specification;
  Checker checker{specification};
  std::vector<Violation> violations;

  Checked(const std::string& pedl, const std::string& medl, const std::string& script)
      : specification(specify(pedl, medl)) {
    for (const Record& record : records(specification, script))
      checker.add(record);
    checker.finish();
    violations = checker.take_violations();
  }

  std::string_view result() const { return name_of(checker.standing(0).result); }

  std::string commands() {
    std::vector<std::string> all;
    for (const Steered& steered : checker.feedback().take_answered())
      all.push_back(fmt::format("{}:{}", steered.line, steered.command));
    return fmt::format("{}", fmt::join(all, " "));
  }
};

const std::string marks = "export event A, B; event A = marked(x); event B = marked(y);";

TEST_CASE("a task's events and states follow its records") {
  const std::string life =
      "create a 3, create b 2, run a, run b, run a, block a, ready a, run a, delay a, ready a,"
      "run a, suspend a, ready a, priority a 5, priority a 5, run a, destroy a";
  for (const auto& [expression, expected] :
       std::map<std::string, std::string>{{"created(a)", "1"},
                                          {"created(any)", "1 2"},
                                          {"deleted(a)", "17"},
                                          {"readied(a)", "1 7 10 13"},
                                          {"scheduled(a)", "3 5 8 11 16"},
                                          {"started(a)", "3 11"},
                                          {"finished(a)", "9 17"},
                                          {"preempted(a)", "4"},
                                          {"preempted(b)", "5"},
                                          {"blocked(a)", "6"},
                                          {"delayed(a)", "9"},
                                          {"suspended(a)", "12"},
                                          {"resumed(a)", "13"},
                                          {"priority_changed(a)", "14"},
                                          {"exists(a)", "1"},
                                          {"!exists(a)", "17"},
                                          {"!is_suspended(a)", "1 13"},
                                          {"is_running(a)", "3 5 8 11 16"},
                                          {"is_ready(a)", "1 4 7 10 13"},
                                          {"is_blocked(a)", "6"},
                                          {"is_delayed(a)", "9"},
                                          {"is_suspended(a)", "12"},
                                          {"priority(a) == 5", "14"},
                                          {"current == b", "4"}})
    check_where(expression, life, expected);
  CHECK(where("finished(a)", "create a, run a, suspend a 1") == "3");
  CHECK(where("scheduled(a)", "create a, destroy a, create b, run b, create a, run a") == "6");
}

TEST_CASE("queues, mutexes, interrupts, the heap and marks have their events and values") {
  const std::string script =
      "create a, create b, queue q, mutex m, run a, receive m 0, run b, block b m, send m 1, send "
      "q 1,"
      "send q 2, overflow q, receive q 1, enter 9, enter -1, leave -1, leave 9, allocate 1 100,"
      "allocate 0 900, free 1 0, mark x 7";
  for (const auto& [expression, expected] :
       std::map<std::string, std::string>{{"taken(m)", "6"},
                                          {"given(any)", "9"},
                                          {"holder(m) == a", "6"},
                                          {"awaited(b) == m", "8"},
                                          {"is_ready(holder(awaited(b)))", "8"},
                                          {"sent(any)", "10 11"},
                                          {"received(q)", "13"},
                                          {"overflowed(q)", "12"},
                                          {"length(q) == 1", "10 13"},
                                          {"entered(i)", "14"},
                                          {"left(any)", "16 17"},
                                          {"entered(-1) when in_interrupt(i)", "15"},
                                          {"!in_interrupt(any)", "0 17"},
                                          {"allocated", "18"},
                                          {"allocation_failed", "19"},
                                          {"freed", "20"},
                                          {"heap_used == 100", "18"},
                                          {"heap_used == 0", "0 20"},
                                          {"value(freed) == 100", "20"},
                                          {"value(marked(x)) == 7", "21"},
                                          {"marked(y)", ""}})
    check_where(expression, script, expected);
}

TEST_CASE("events and conditions combine as in MaC") {
  const std::string script =
      "mark x 1, create a 1, mark x 2, priority a 3, mark y, mark x 3, priority a 1, mark y";
  for (const auto& [expression, expected] : std::map<std::string, std::string>{
           {"start(priority(a) > 2)", "4"},
           {"end(priority(a) > 2)", "7"},
           {"marked(x) || marked(y)", "1 3 5 6 8"},
           {"created(a) && readied(a)", "2"},
           {"marked(x) when priority(a) > 2", "6"},
           {"[marked(x), marked(y))", "1 3 6"},
           {"[marked(x), marked(x))", ""},
           {"marked(x) when defined(priority(a))", "3 6"},
           {"marked(x) when !defined(priority(a) > 2)", "1"},
           {"marked(x) when priority(a) != 3", "3"},
           {"marked(x) when !(priority(a) == 3)", "1 3"},
           {"marked(y) when now - time(marked(x)) == 2ms", "5 8"},
           {"marked(y) when value(marked(x)) * 2 + 1 == 14 / 2", "8"},
           {"marked(y) when count(marked(x)) == 2", "5"},
           {"marked(x) && Y marked(y)", "6"},
           {"marked(x) && O marked(y)", "6"},
           {"marked(x) && H !marked(y)", "1 3"},
           {"!marked(y) S created(a)", "2"}})
    check_where(expression, script, expected);
}

TEST_CASE("a console pattern captures numbers and texts") {
  const std::string line = R"(console('(\w+)=(\w+)'))";
  const std::string script = "console heat=70, console other, console heat=0x60, console mode=safe";
  CHECK(where(line, script) == "1 3 4");
  CHECK(where(fmt::format("value({}, 2) == 96", line), script) == "3");
  CHECK(where(fmt::format("value({}) == 'heat'", line), script) == "1 3");
  CHECK(where(fmt::format("value({}) > 3 || value({}, 2) + 0 > 100", line, line), script) == "");
  CHECK(where(fmt::format("value({}, 2) != 70", line), script) == "3 4");
  CHECK(where("stage('init')", "stage kernel, stage init") == "2");
}

TEST_CASE("a property steps only at the records that concern it") {
  const std::string next = "import event A, B; property p = G(A -> X B);";
  CHECK(Checked(marks, next, "mark x, create a, run a, time, mark y").result() == "held");
  CHECK(Checked(marks, next, "mark x, mark x, mark y").result() == "violated");
}

TEST_CASE("a trace's end tells held, open and never exercised apart") {
  const std::string reply = "import event A, B; property p = G(A -> F B);";
  CHECK(Checked(marks, reply, "mark x, mark y").result() == "held");
  CHECK(Checked(marks, reply, "mark y").result() == "never_exercised");
  CHECK(Checked(marks, reply, "mark x").violations.at(0).signature ==
        "property 'p' is left open at the end");
  const Checked ongoing(marks, "import event A, B; ongoing property p = G(A -> F B);", "mark x");
  CHECK(ongoing.result() == "left_open");
  CHECK(ongoing.violations.empty());
  CHECK(Checked(marks, "import event A, B; property p = G(A -> B within 1s);", "mark x").result() ==
        "held");
  CHECK(Checked("export event E; event E = preempted(a);", "import event E; property p = G !E;",
                "create b")
            .checker.standing(0)
            .reason == "the trace has no task named 'a'; it has: b");
}

TEST_CASE("nothing is judged across a gap, or with two tasks of one name") {
  const std::string never = "import event B; property p = G !B;";
  CHECK(Checked(marks, never, "mark x, lost 0 3, mark y").result() == "unjudged");
  CHECK(Checked(marks, never, "mark y, lost 0 3").result() == "violated");
  CHECK(Checked(marks, never, "create a, create b").result() == "held");
  CHECK(Checked(marks, never, "create a, ready A").result() == "unjudged");
  const Specification specification = specify(marks, never);
  Checker checker(specification);
  for (const uint32_t id : {1, 2})
    checker.add({.kind = Record::Kind::create, .id = id, .text = "a"});
  CHECK_HAS(checker.gap().value().text, "more than one task is named 'a'");
}

TEST_CASE("each task has a monitor of its own, and the witness keeps the obligation's start") {
  std::string script = "create a, create b, run a";
  for (int i = 0; i < 20; ++i)
    script += ", mark x";
  Checked checked(
      "export condition V; export event A; condition V(task t) = is_ready(t); event A = marked(x);",
      "import condition V; import event A;"
      "property p = for each task t: G(V(t) -> (!V(t) & (A | !A)) within 15ms);"
      "for each task t: on violation(p) do set_priority(t, 4);",
      script);
  REQUIRE(checked.violations.size() == 1);
  const Violation& violation = checked.violations.front();
  CHECK(violation.signature == "property 'p' missed its deadline of 15ms for task 'b'");
  CHECK(violation.time == 17ms);
  CHECK_HAS(witness_lines(violation.witness),
            "0.002000 s, line 2: task b is created with priority 0\n(6 steps left out)\n");
  CHECK(checked.commands() == "18:set_priority(b, 4)");
}

TEST_CASE("rules act in their order, and a task goes on only when every hold is over") {
  Checked checked(
      marks + "export task a, b; export event E; event E = allocated;",
      "import event A, B, E; import task a, b;"
      "on A do suspend(b) until B, mask(9) until B; on A do suspend(b) until E, interrupt(a);",
      "create a, create b, mark x, mark x, mark y, allocate 1");
  CHECK(checked.commands() ==
        "3:suspend(b) 3:mask(9) 3:interrupt(a) 4:interrupt(a) 5:unmask(9) 6:resume(b)");
}

TEST_CASE("a steered property starts over, and keeps its past") {
  Checked checked(marks + "export task a; export event E; event E = allocated;",
                  "import event A, B, E; import task a; property p = G(!E & (B -> O A)); on "
                  "violation(p) do interrupt(a);",
                  "create a, mark x, allocate 1, mark y, allocate 1, acknowledge 2");
  CHECK(checked.violations.size() == 2);
  const auto answered = checked.checker.feedback().take_answered();
  CHECK(answered.at(0).in_words() == "steering at line 3: interrupt(a) was not acknowledged");
  CHECK(answered.at(1).in_words() == "steering at line 5: interrupt(a) was done after 1.000 ms");
}

TEST_CASE("an error has its line, its column and a caret") {
  const auto problem = [](const std::string& pedl, const std::string& medl = "") {
    return refusal([&] { specify(pedl, medl); });
  };
  CHECK(problem(marks, "import event A;\n\tproperty p = G(A -> );") ==
        "test:5:22: expected a name or '(' here; G, F, X, U, R, W, M, Y, O, H and S are operators\n"
        "   property p = G(A -> ); END\n"
        "                       ^");
  CHECK_HAS(problem("event E = prempted(a);"), "did you mean 'preempted'?");
  CHECK_HAS(problem("event E = is_ready(a);"), "this is a condition, and an event is needed");
  CHECK_HAS(problem("event E = started(q);"), "this is a queue, and a task is needed");
  CHECK_HAS(problem("condition C = F created(a);"), "belongs between Eventspec and END");
  CHECK_HAS(problem("condition C = now > 5;"), "needs a unit");
  CHECK_HAS(problem("event E = console('(');"), "no RE2 pattern");
  CHECK_HAS(problem("value V = value(console('a(b)'), 2);"), "has 1 group");
  CHECK_HAS(problem("export event E;"), "exported and never defined");
  CHECK_HAS(problem(marks, "import event C;"), "no PEDL script exports 'C'");
  CHECK_HAS(problem(marks, "import condition A;"), "'A' is an event, not a condition");
  CHECK_HAS(problem(marks, "property p = G !allocated;"), "belongs between Mobscr and END");
  CHECK_HAS(problem(marks, "import event A; on A do reboot();"), "no such action");
}

std::string wire(uint32_t number, uint32_t counter, Record::Kind kind, uint32_t id = 0,
                 uint32_t value = 0) {
  const WireDecoder::Entry entry{number, counter, static_cast<uint32_t>(kind), id, value};
  return fmt::format("@bf {:x} {:x}\r\n", fmt::join(entry, " "), wire_checksum(entry));
}

Profile watching(const std::string& pedl, const std::string& medl) {
  Profile result = profile();
  result.specification = std::make_shared<Specification>(specify(pedl, medl));
  return result;
}

TEST_CASE("a run is judged by its trace, wherever the lines land") {
  using enum Record::Kind;
  const Profile by = watching(marks, "import event A, B; property p = G(A -> B within 5ms);");
  // The counter overflows on the way.
  const std::string begun = to_init + wire(0, -2, start, 1000) + wire(1, -1, mark, id_of_name("x"));
  const auto reply = [](uint32_t number, uint32_t counter) {
    return wire(number, counter, mark, id_of_name("y"));
  };
  CHECK(verdict(by, begun + "SYSTEM " + reply(2, 4) + "READY\n") == "pass");
  CHECK(verdict(by, begun + reply(2, 4).insert(9, "[    1.000000] interlude\n") +
                        "SYSTEM READY\n") == "pass");
  CHECK(verdict(by, begun + reply(2, 5) + "SYSTEM READY\n") == "property_violation");
  CHECK(judge(by, {bytes(1s, begun + reply(2, 7) + "SYSTEM READY\n")})
            .excerpt.ends_with("it came 3ms late, after 8ms\n"));
  CHECK(judge(by, {bytes(1s, begun + wire(2, 9, mark, id_of_name("z")))})
            .excerpt.find("at least 5ms late") != std::string::npos);
  CHECK(verdict(by, begun + reply(3, 4) + "SYSTEM READY\n") == "parser_error");
  CHECK(verdict(by, begun + reply(2, 4).replace(6, 1, "3") + "SYSTEM READY\n") == "parser_error");
  CHECK(judge(by, {bytes(1s, to_init + "SYSTEM READY\n")}).signature == "the guest sent no trace");
  CHECK(
      judge(watching("export event E; event E = allocated;", "import event E; property p = G !E;"),
            {bytes(1s, begun)})
          .signature == "the firmware has no hooks for heap");
}

TEST_CASE("a marker's line is judged alike, whenever its end arrives") {
  const Profile by =
      watching("export event A, B; event A = stage('ready'); event B = console('link up');",
               "import event A, B; property p = G(A -> O B) & G(B -> X !B);");
  for (const auto& [line, expected] : {std::pair{"link up, SYSTEM READY", "pass"},
                                       {"SYSTEM READY, link up", "property_violation"}}) {
    CHECK(verdict(by, to_init + line + "\n") == expected);
    CHECK(verdict(judge(by, {bytes(1s, to_init + line), bytes(3s, "\n")})) == expected);
  }
}

TEST_CASE("a deadline cannot hold on a console with no times") {
  const Profile by = watching("export event B; event B = console('mounted');",
                              "import event B; property p = B within 1s;");
  CHECK(verdict(judge(by, {bytes(0s, to_init + "SYSTEM READY\n")})) == "parser_error");
}

TEST_CASE("a deadline on the console wakes a silent run, and the first cause wins") {
  const auto with_deadline = [](std::string_view time) {
    return watching("export event A, B; event A = stage('init'); event B = console('^mounted');",
                    fmt::format("import event A, B; property p = G(A -> B within {});", time));
  };
  const Profile by = with_deadline("2s");
  const ConsoleRules rules(by);
  ConsoleParser parser(rules, true);
  Watch watch(by);
  CHECK(watch.apply(parser.parse(Stream{bytes(1s, to_init)})).wake == 3s + 1ns);
  CHECK(watch.apply(parser.parse(Stream{at(3s + 1ns)})).stop);
  CHECK(watch.readiness().outcome().time == 3s);
  CHECK(verdict(judge(by, {bytes(1s, to_init), at(9s)})) == "property_violation");
  CHECK(verdict(judge(with_deadline("6s"), {bytes(1s, to_init), at(9s)})) == "timeout");
  CHECK(verdict(judge(by, {bytes(1s, to_init),
                           bytes(3s, "[    2.000000] mounted\nSYSTEM READY\n")})) == "pass");
}

} // namespace
} // namespace properties
} // namespace bootfarm
