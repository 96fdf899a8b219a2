#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/temporal/report.hpp"

namespace bootfarm {
namespace {

std::string dot_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text))
    quoted += c == '\n'               ? "\\n"
              : c == '&'              ? "&amp;"
              : c == '"' || c == '\\' ? std::string{'\\', c}
                                      : std::string{c};
  return quoted + "\"";
}

std::string guard_text(const Automaton::Edge& edge, const Automaton& automaton,
                       const Terms& terms) {
  std::vector<std::string> alternatives;
  for (const Automaton::Cube& cube : edge.guard) {
    std::vector<std::string> literals;
    for (const auto& [atom, is_true] : cube) {
      const TermId id = automaton.atoms[atom];
      const std::string label =
          terms.label(id).empty() ? fmt::format("term {}", id) : terms.label(id);
      literals.push_back((is_true ? "" : "¬") +
                         (label.find(' ') == std::string::npos ? label : "(" + label + ")"));
    }
    alternatives.push_back(literals.empty() ? "true"
                                            : fmt::format("{}", fmt::join(literals, " ∧ ")));
  }
  return fmt::format("{}{}", fmt::join(alternatives, "\n∨ "), edge.is_shortened ? "\n∨ …" : "");
}

} // namespace

std::string graphviz(const Specification& specification) {
  constexpr auto colours = spellings("lightyellow", "palegreen", "lightpink");
  std::string text = "digraph monitors {\n  rankdir=LR;\n  node [shape=circle, style=filled];\n";
  for (size_t number = 0; const Property& property : specification.properties) {
    std::string title = property.name + ": " + property.text;
    for (const Deadline& deadline : property.demands.deadlines)
      title += fmt::format("\nfalse too if {} takes more than {}",
                           specification.terms.label(deadline.goal),
                           format_duration(deadline.allowance));
    text += fmt::format(
        "  subgraph cluster_{0} {{\n    label={1};\n    m{0} [shape=point];\n    m{0} -> m{0}_0;\n",
        ++number, dot_text(title));
    for (size_t from = 0; const Automaton::State& state : property.endless.states) {
      text += fmt::format("    m{}_{} [label=\"{}\", fillcolor={}];\n", number, from,
                          name_of(state.verdict), colours.at(static_cast<size_t>(state.verdict)));
      for (const Automaton::Edge& edge : state.edges)
        text += fmt::format("    m{0}_{1} -> m{0}_{2} [label={3}];\n", number, from, edge.to,
                            dot_text(guard_text(edge, property.endless, specification.terms)));
      ++from;
    }
    text += "  }\n";
  }
  return text + "}\n";
}

} // namespace bootfarm
