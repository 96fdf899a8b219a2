#include <fmt/core.h>

#include "reports/mechanism/report.hpp"

namespace bootfarm::mechanism {
namespace {

Plot::Layer layer_for(size_t place, std::string name) {
  return {std::move(name), static_cast<Plot::Ink>(place % 8)};
}

} // namespace

Plot cluster_map(const Arrangement& arrangement) {
  Plot plot{fmt::format("Map by {}", arrangement.by),
            {fmt::format("two dimensions, with {:.0f}% of the spread",
                         100 * arrangement.embedding.kept)}};
  for (size_t cluster = 0; cluster < arrangement.clustering.count; ++cluster)
    plot.layers.push_back(layer_for(cluster, std::to_string(cluster + 1)));
  for (size_t pair = 0; const auto& [x, y] : arrangement.embedding.points)
    plot.layers[arrangement.clustering.labels[pair++]].dots.push_back({x, y});
  return plot;
}

Plot similarity_plot(const Arrangement& arrangement) {
  const auto size = static_cast<double>(arrangement.divergences.size());
  Plot plot{fmt::format("Similarity by {}", arrangement.by),
            {"inputs, in the study's order", {}, 0, size, true},
            {"", {}, 0, size, true},
            {{}}};
  for (double y = 0; const auto& row : arrangement.divergences) {
    for (double x = 0; const double divergence : row) {
      if (similarity(divergence) >= 0.01)
        plot.layers.front().boxes.push_back({{x, y}, {x + 1, y + 1}, similarity(divergence)});
      ++x;
    }
    ++y;
  }
  return plot;
}

Plot spectrum_plot(std::string title, const Spectrum& spectrum, unsigned k) {
  Plot plot{std::move(title),
            {"sequence, by its number", {}, 0, static_cast<double>(spectrum.size()), true},
            {"share", {}, 0},
            {{}}};
  auto& boxes = plot.layers.front().boxes;
  for (const size_t bin : fullest(spectrum, 150))
    boxes.push_back({{static_cast<double>(bin), 0},
                     {static_cast<double>(bin + 1), spectrum[bin]},
                     1,
                     boxes.empty() ? sequence_of(bin, state_names.size(), k) : ""});
  return plot;
}

Plot shares_plot(const Findings& findings, bool of_errors) {
  Plot plot{of_errors ? "First errors" : "Failures", {"% of faults", {}, 0}};
  const size_t types = of_errors ? names<ErrorType>.size() : names<FailureType>.size();
  constexpr auto error_labels = spellings("", "state", "address", "stack", "result");
  for (size_t type = 1; type < types; ++type)
    plot.layers.push_back(layer_for(
        type - 1, std::string(of_errors ? error_labels.at(type) : names<FailureType>.at(type))));
  for (size_t program = 0; program < findings.study.programs.size(); ++program) {
    const Behaviour behaviour = behaviour_of(findings, program);
    const auto& shares = of_errors ? behaviour.errors : behaviour.failures;
    const auto row = static_cast<double>(program);
    plot.y.categories.push_back(findings.study.programs[program].name);
    double from = 0;
    for (size_t type = 1; type < shares.size(); from += 100 * shares[type++].value)
      if (shares[type].value > 0)
        plot.layers[type - 1].boxes.push_back(
            {{from, row + 0.15}, {from + 100 * shares[type].value, row + 0.85}});
  }
  return plot;
}

Plot history_plot(const Findings& findings) {
  Plot plot{"Failures by interval, in the colours of the golden clusters",
            {.label = "interval", .counts = true},
            {"failures", {}, 0}};
  const Labels& labels = findings.clusters.value().arrangements.front().clustering.labels;
  for (size_t pair = 0; const auto& counts : findings.reliability.value().counts) {
    Plot::Layer& layer = plot.layers.emplace_back(layer_for(labels[pair++], ""));
    for (double interval = 1; const double count : counts)
      layer.line.push_back({interval++, count});
  }
  return plot;
}

} // namespace bootfarm::mechanism
