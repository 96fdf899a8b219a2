#include <fmt/core.h>

#include "reports/formats/formats.hpp"
#include "reports/formats/xml.hpp"

namespace bootfarm {
namespace {

/// The gate decides how many failures are too many, so a case fails only if that rejects.
bool fails_job(const Case& one, const Conclusion& conclusion) {
  return one.trials.failed > 0 && conclusion.decision == Decision::reject;
}

void add_case(pugi::xml_node suite, const Case& one, const Conclusion& conclusion) {
  const auto test = add_element(
      suite, "testcase",
      {{"classname", fmt::format("bootfarm.{}.{}", conclusion.manifest.profile, one.kind)},
       {"name", one.name},
       {"time", "0"}});
  const std::string message =
      fmt::format("failed in {} of {}", one.trials.failed, count_of(one.trials.total(), "run"));
  if (one.trials.total() == 0) {
    add_element(test, "skipped", {{"message", "no run came to it"}});
  } else if (fails_job(one, conclusion)) {
    add_element(test, "failure", {{"type", one.kind}, {"message", message}}, message);
  } else if (one.trials.failed > 0) {
    // Maven Surefire's element, which Jenkins and others show as flaky.
    add_element(add_element(test, "flakyFailure", {{"type", one.kind}, {"message", message}}),
                "stackTrace", {}, message);
    add_element(test, "system-out", {}, "flaky: " + message);
  }
}

size_t failed_cases(const Conclusion& conclusion) {
  return (conclusion.decision != Decision::accept ? 1 : 0) +
         std::ranges::count_if(conclusion.cases,
                               [&](const Case& one) { return fails_job(one, conclusion); });
}

void add_suite(pugi::xml_node suites, const Conclusion& conclusion) {
  const auto skipped = std::ranges::count_if(
      conclusion.cases, [](const Case& one) { return one.trials.total() == 0; });
  const Manifest& manifest = conclusion.manifest;
  // Inconclusive fails too, as its exit code does. CI systems show a skipped case as green.
  const bool failed = conclusion.decision != Decision::accept;
  const std::string time = fmt::format("{:.3f}", to_seconds(conclusion.elapsed));
  const auto suite =
      add_element(suites, "testsuite",
                  {{"name", manifest.profile},
                   {"tests", std::to_string(1 + conclusion.cases.size())},
                   {"failures", std::to_string(failed_cases(conclusion))},
                   {"errors", "0"},
                   {"skipped", std::to_string(skipped)},
                   {"time", time},
                   {"timestamp", manifest.started.substr(0, manifest.started.find('Z'))},
                   {"hostname", manifest.host.name}});
  const auto properties = add_element(suite, "properties");
  auto values = manifest.labels;
  values["decision"] = name_of(conclusion.decision);
  values["fingerprint"] = manifest.fingerprint;
  for (const auto& [name, value] : values)
    add_element(properties, "property", {{"name", name}, {"value", value}});

  const auto test = add_element(
      suite, "testcase",
      {{"classname", "bootfarm." + manifest.profile}, {"name", conclusion.kind}, {"time", time}});
  const std::string text = as_text({{conclusion}}, {});
  if (failed)
    add_element(test, "failure",
                {{"type", std::string(name_of(conclusion.decision))},
                 {"message", conclusion.label + " " + conclusion.headline}},
                text);
  else
    add_element(test, "system-out", {}, text);
  for (const Case& one : conclusion.cases)
    add_case(suite, one, conclusion);
}

} // namespace

std::string as_junit(const Document& document) {
  const auto& all = document.conclusions;
  size_t tests = 0;
  size_t failures = 0;
  Duration longest{};
  for (const Conclusion& conclusion : all) {
    tests += 1 + conclusion.cases.size();
    failures += failed_cases(conclusion);
    longest = std::max(longest, conclusion.elapsed);
  }
  pugi::xml_document tree;
  const auto suites = add_element(tree, "testsuites",
                                  {{"name", "bootfarm"},
                                   {"tests", std::to_string(tests)},
                                   {"failures", std::to_string(failures)},
                                   {"errors", "0"},
                                   {"time", fmt::format("{:.3f}", to_seconds(longest))}});
  for (const Conclusion& conclusion : all)
    add_suite(suites, conclusion);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + serialise(suites, pugi::format_indent);
}

} // namespace bootfarm
