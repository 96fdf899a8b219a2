#include "parsers/mechanism/study_reader.hpp"

#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "parsers/profile/document.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm::mechanism {
namespace {

std::vector<std::string_view> view_keys() {
  return {"k", "clusters", "reached_only", "confidence", "faults", "intervals"};
}

auto whole_number(uint64_t least, uint64_t most) {
  return [=](const Value& value) { return static_cast<unsigned>(value.integer(least, most)); };
}

void read_view_keys(const Table& table, View& view) {
  table.read("k", view.k, whole_number(1, 8));
  table.read("clusters", view.clusters, whole_number(1, 8));
  table.read("reached_only", view.reached_only, &Value::flag);
  table.read("confidence", view.confidence, [](const Value& value) {
    if (value.share() <= 0.5 || value.share() >= 1)
      value.fail("this must lie above 0.5 and below 1, such as 0.95");
    return value.share();
  });
  table.read("faults", view.faults, whole_number(1, 1000));
  table.read("intervals", view.intervals, whole_number(1, 100));
}

RunLimits read_limits(const Value& value) {
  const Table table(value, "[limits]", {"slowdown", "time", "memory", "output"});
  RunLimits limits;
  table.read("slowdown", limits.slowdown, whole_number(2, 10'000));
  table.read("time", limits.time, &Value::positive_duration);
  table.read("memory", limits.memory_bytes,
             [](const Value& size) { return size.size(limits::mib); });
  table.read("output", limits.output_bytes, [](const Value& size) { return size.size(1); });
  return limits;
}

Pair read_input(const Value& value, size_t number) {
  const Table table(value, "[[program.input]]", {"name", "args", "stdin", "files"});
  Pair pair{.name = std::to_string(number), .origin = value.where()};
  table.read("name", pair.name, &Value::label);
  table.read("args", pair.args, &Value::words);
  table.read("stdin", pair.input, &Value::text);
  table.read("files", pair.files, &Value::texts);
  std::set<std::string> taken{"program"};
  for (const Value& file : table.list("files"))
    if (!taken.insert(std::filesystem::path(file.text()).filename()).second)
      file.fail(
          "files are copied beside `program` under their own names, and another has this name; "
          "rename it");
  return pair;
}

void read_program(const Value& value, Study& study) {
  const Table table(value, "[[program]]",
                    {"name", "file", "sources", "flags", "functions", "input"});
  Program program{.origin = value.where()};
  table.read("file", program.file, &Value::text);
  table.read("sources", program.sources, &Value::texts);
  table.read("flags", program.flags, &Value::words);
  table.read("functions", program.functions, &Value::pattern);
  if (program.file.empty() == program.sources.empty() ||
      (!program.flags.empty() && !program.file.empty()))
    value.fail(
        R"(give either an executable, as in file = "build/app", or sources = ["app.c"] and their flags)");
  program.name =
      printable(std::filesystem::path(program.file.empty() ? program.sources.front() : program.file)
                    .stem()
                    .string());
  table.read("name", program.name, &Value::label);
  if (std::ranges::count(study.programs, program.name, &Program::name) > 0)
    value.fail(fmt::format("'{}' is the name of an earlier program too; give one another name",
                           program.name));
  std::vector<Pair> pairs;
  for (const Value& input : table.list("input"))
    pairs.push_back(read_input(input, pairs.size() + 1));
  if (pairs.empty())
    pairs.push_back({.name = "1", .origin = program.origin});
  for (Pair& pair : pairs) {
    pair.program = study.programs.size();
    pair.name = program.name + "/" + pair.name;
    if (study.pairs.size() == limits::study_pairs)
      value.fail(
          fmt::format("a study has at most {} inputs in all; split it", limits::study_pairs));
    if (std::ranges::count(study.pairs, pair.name, &Pair::name) > 0)
      throw InputError(fmt::format("{}: an earlier input is named '{}' too; rename one",
                                   pair.origin, pair.name));
    study.pairs.push_back(std::move(pair));
  }
  study.programs.push_back(std::move(program));
}

} // namespace

Study read_study(const ProfileSource& source) {
  const toml::table document = read_document(source);
  auto keys = view_keys();
  keys.insert(keys.end(), {"name", "seed", "mutants", "readable", "limits", "program"});
  const Table top(Value(document, ""), "the study", keys);
  Study study{.name = printable(std::filesystem::path(source.path).stem().string()), .seed = 1};
  top.read("name", study.name, &Value::label);
  top.read("seed", study.seed, [](const Value& value) { return value.integer(0, INT64_MAX); });
  top.read("mutants", study.mutants, whole_number(1, limits::mutants_per_operator));
  top.read("readable", study.readable, &Value::texts);
  top.read("limits", study.limits, read_limits);
  read_view_keys(top, study.view);
  for (const Value& program : top.list("program"))
    read_program(program, study);
  if (study.programs.empty())
    top.value().fail(R"(there is no program; add a [[program]] with file = "build/app")");
  return study;
}

View read_view(View view, const std::vector<std::string>& overrides) {
  const toml::table document = read_document({.path = "--set", .overrides = overrides});
  read_view_keys(Table(Value(document, ""), "a study that has begun", view_keys()), view);
  return view;
}

} // namespace bootfarm::mechanism
