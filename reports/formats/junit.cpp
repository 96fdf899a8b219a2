#include <fmt/core.h>

#include "reports/formats/formats.hpp"
#include "reports/formats/xml.hpp"

namespace bootfarm {
namespace {

void add_suite(pugi::xml_node suites, const Conclusion& conclusion) {
  const Manifest& manifest = conclusion.manifest;
  // Inconclusive fails too, as its exit code does. CI systems show a skipped case as green.
  const bool failed = conclusion.decision != Decision::accept;
  const std::string time = fmt::format("{:.3f}", to_seconds(conclusion.elapsed));
  const auto suite =
      add_element(suites, "testsuite",
                  {{"name", manifest.profile},
                   {"tests", "1"},
                   {"failures", failed ? "1" : "0"},
                   {"errors", "0"},
                   {"skipped", "0"},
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
}

} // namespace

std::string as_junit(const Document& document) {
  const auto& all = document.conclusions;
  const auto failures =
      std::ssize(all) - std::ranges::count(all, Decision::accept, &Conclusion::decision);
  Duration longest{};
  for (const Conclusion& conclusion : all)
    longest = std::max(longest, conclusion.elapsed);
  pugi::xml_document tree;
  const auto suites = add_element(tree, "testsuites",
                                  {{"name", "bootfarm"},
                                   {"tests", std::to_string(all.size())},
                                   {"failures", std::to_string(failures)},
                                   {"errors", "0"},
                                   {"time", fmt::format("{:.3f}", to_seconds(longest))}});
  for (const Conclusion& conclusion : all)
    add_suite(suites, conclusion);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + serialise(suites, pugi::format_indent);
}

} // namespace bootfarm
