// A study for programs to read: JSON and CSV.

#include <fmt/format.h>

#include "reports/json.hpp"
#include "reports/mechanism/report.hpp"
#include "reports/phrases.hpp"
#include "reports/sensitivity/mutation.hpp"

namespace bootfarm::mechanism {
namespace {

/// Only the bins that are not empty, fullest first.
Json sequences(const Spectrum& spectrum, unsigned symbols, unsigned length,
               size_t most = SIZE_MAX) {
  Json::object_t all;
  for (const size_t bin : fullest(spectrum, most))
    all.emplace_back(sequence_of(bin, symbols, length), spectrum[bin]);
  return all;
}

template <class Type>
Json shares_by_name(const std::vector<Estimate>& shares) {
  Json all;
  for (size_t type = 0; type < shares.size(); ++type)
    all[std::string(names<Type>.at(type))] = {
        {"share", shares[type].value}, {"low", shares[type].low}, {"high", shares[type].high}};
  return all;
}

void add_behaviour(Json& entry, const Behaviour& behaviour) {
  entry.update({{"mutants", behaviour.mutants},
                {"reached", behaviour.reached},
                {"errors", shares_by_name<ErrorType>(behaviour.errors)},
                {"failures", shares_by_name<FailureType>(behaviour.failures)}});
}

void add_spectra(Json& entry, const GoldenSpectra& spectra, unsigned k) {
  entry.update({{"call_length", spectra.call_length()},
                {"spectrum", sequences(spectra.states, state_names.size(), k)},
                {"bip", sequences(spectra.branches, branch_kinds, branch_window)}});
}

Json by_operator(const OperatorCounts& counts) {
  Json all;
  for (size_t kind = 0; kind < operator_count; ++kind)
    all[std::string(names<Operator>.at(kind))] = counts.at(kind);
  return all;
}

Json as_json(const Cohesion& cohesion) {
  return {{"mean", cohesion.mean}, {"random", cohesion.random}, {"p", cohesion.p}};
}

Json as_json(const Arrangement& arrangement, unsigned k) {
  Json entry{{"labels", Json::array()},
             {"memberships", arrangement.clustering.memberships},
             {"points", arrangement.embedding.points},
             {"kept", arrangement.embedding.kept},
             {"tightness", arrangement.tightness},
             {"divergences", arrangement.divergences}};
  for (const size_t label : arrangement.clustering.labels)
    entry["labels"].push_back(label + 1);
  for (const Spectrum& centre : arrangement.centres)
    entry["centres"].push_back(
        arrangement.by == "golden" ? sequences(centre, state_names.size(), k, 10)
        : arrangement.by == "bip"  ? sequences(centre, branch_kinds, branch_window, 10)
                                   : Json(centre));
  return entry;
}

void add_classes(Json& report, const Findings& findings) {
  for (size_t kind = 0; kind < operator_count; ++kind)
    add_behaviour(
        report["operators"].emplace_back(Json{{"name", names<Operator>.at(kind)},
                                              {"class", class_of(static_cast<Operator>(kind))}}),
        behaviour_of(findings, {}, static_cast<Operator>(kind)));
  report["functions"] = Json::array();
  for (const FragileFunction& one : rank_functions(findings.study, findings.strata)) {
    Json fault = site_json(one.example->site);
    fault.update({{"diff", one.result->diff}, {"differs_untraced", one.result->differs_untraced}});
    report["functions"].push_back({{"program", findings.study.programs[one.program].name},
                                   {"name", one.name},
                                   {"share", one.share.value},
                                   {"low", one.share.low},
                                   {"high", one.share.high},
                                   {"best_rank", one.best_rank},
                                   {"worst_rank", one.worst_rank},
                                   {"mutants", one.mutants},
                                   {"wrong_outputs", one.wrong_outputs},
                                   {"example", one.example->run},
                                   {"example_fault", fault}});
  }
  for (const FailureType failure : {FailureType::abnormal_end, FailureType::wrong_output}) {
    const auto sample = distances(findings.results, failure);
    report["distance_states"][std::string(name_of(failure))] = {
        {"count", sample.size()},
        {"p50", sample.empty() ? NAN : quantile(sample, 0.5)},
        {"p90", sample.empty() ? NAN : quantile(sample, 0.9)}};
  }
}

void add_clusters(Json& report, const Clusters& clusters, unsigned k) {
  for (const Arrangement& arrangement : clusters.arrangements)
    report["clusters"][std::string(arrangement.by)] = as_json(arrangement, k);
  for (const auto& [kind, errors, failures] : clusters.predictions)
    report["predictions"].push_back(
        {{"operator", kind ? name_of(*kind) : "all"},
         {"errors", {{"fgbb", as_json(errors[0])}, {"bip", as_json(errors[1])}}},
         {"failures", {{"fgbb", as_json(failures[0])}, {"bip", as_json(failures[1])}}}});
}

} // namespace

std::string json_report(const Findings& findings) {
  const Study& study = findings.study;
  const auto& injection = findings.injection;
  Json report{{"format", 1},
              {"study", study.name},
              {"fingerprint", study.fingerprint},
              {"seed", study.seed},
              {"k", study.view.k},
              {"reached_only", study.view.reached_only},
              {"sandboxed", study.is_sandboxed},
              {"mutants", injection ? Json(injection->runs) : Json()},
              {"mutants_run", findings.results.size()}};
  for (size_t program = 0; program < study.programs.size(); ++program) {
    Json& entry = report["programs"].emplace_back(Json{{"name", study.programs[program].name}});
    if (injection)
      entry["sites"] = by_operator(injection->sites.at(program));
    if (!findings.strata.empty())
      add_behaviour(entry, behaviour_of(findings, program));
    if (!findings.pooled.empty())
      add_spectra(entry, findings.pooled[program], study.view.k);
  }
  report["inputs"] = Json::array();
  for (size_t pair = 0; pair < findings.goldens.size(); ++pair) {
    Json& entry =
        report["inputs"].emplace_back(Json{{"name", study.pairs[pair].name},
                                           {"states", findings.goldens[pair].states},
                                           {"status", findings.goldens[pair].end.status}});
    if (injection)
      entry["reached_sites"] = by_operator(injection->reached.at(pair));
    if (!findings.strata.empty())
      add_behaviour(entry, weigh(findings.strata[pair], study.view));
    if (findings.reliability)
      entry["failure_counts"] = findings.reliability->counts[pair];
    if (!findings.spectra.empty())
      add_spectra(entry, findings.spectra[pair], study.view.k);
  }
  if (!findings.strata.empty())
    add_classes(report, findings);
  if (findings.clusters)
    add_clusters(report, *findings.clusters, study.view.k);
  for (size_t kind = 0; findings.reliability && kind < findings.reliability->spreads.size(); ++kind)
    report["spread"][std::string(findings.clusters.value().arrangements.at(kind).by)] =
        as_json(findings.reliability->spreads.at(kind));
  return json_line(report);
}

std::string csv_report(const Findings& findings) {
  const Study& study = findings.study;
  if (!findings.injection) {
    std::string text = "input,sequence,share\n";
    for (size_t pair = 0; pair < findings.spectra.size(); ++pair) {
      for (const size_t bin : fullest(findings.spectra[pair].states, SIZE_MAX)) {
        // By name, since a spreadsheet would drop the leading zeros.
        Cells states;
        for (const char digit : sequence_of(bin, state_names.size(), study.view.k))
          states.emplace_back(state_names.at(digit - '0'));
        text += fmt::format("{},{},{}\n", csv_cell(study.pairs[pair].name), fmt::join(states, " "),
                            findings.spectra[pair].states[bin]);
      }
    }
    return text;
  }
  std::string text =
      "input,operator,class,function,address,reached,run,error,failure,status,error_state,distance_"
      "states,sure,location,change,source,diff,differs_untraced\n";
  for (const auto& [pair, site, run] : findings.injection->mutants) {
    text += fmt::format("{},{},{},{},{:#x},{},{},", csv_cell(study.pairs.at(pair).name),
                        name_of(site.kind), class_of(site.kind), csv_cell(site.function),
                        site.address(), run > 0, run > 0 ? std::to_string(run) : "");
    const std::string described =
        fmt::format("{},{},{},{}", site.is_sure, csv_cell(site.location()), csv_cell(site.change()),
                    csv_cell(site.source.text));
    const auto found = findings.results.find(run);
    if (found == findings.results.end()) {
      text += fmt::format("{},,,,{},,\n", run == 0 ? "none,none" : ",", described);
      continue;
    }
    const auto& [error, failure, states, status, diff, differs_untraced] = found->second;
    text += fmt::format("{},{},{},{},{},{},{}\n", name_of(error.type), name_of(failure),
                        failure == FailureType::timeout ? "" : std::to_string(status),
                        error.type == ErrorType::none
                            ? ","
                            : fmt::format("{},{}", error.state + 1, states - error.state),
                        described, csv_cell(diff), differs_untraced);
  }
  return text;
}

Grid site_rows(const std::vector<Site>& sites) {
  Grid grid{{"operator", "sure", "function", "address", "location", "column", "change", "source",
             "patches"}};
  for (const Site& site : sites) {
    Cells patches;
    for (const auto& [address, bytes] : site.patches)
      patches.push_back(
          fmt::format("{:#x}={:02x}", address,
                      fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), "")));
    grid.rows.push_back({std::string(name_of(site.kind)), fmt::format("{}", site.is_sure),
                         site.function, fmt::format("{:#x}", site.address()), site.location(),
                         std::to_string(site.source.column), site.change(), site.source.text,
                         fmt::format("{}", fmt::join(patches, " "))});
  }
  return grid;
}

std::string state_row(const State& state, const Code& code) {
  return fmt::format("{},{:#x},{},{},{:#x},{},{:#x},{:#x},{}\n", state_names.at(state.kind),
                     state.address, csv_cell(code.function_at(state.address)),
                     state.kind <= trace_cjs ? std::to_string(state.condition) : "", state.frame,
                     state.stack_size, state.stack_hash, state.return_address,
                     state.width > 0 ? fmt::format("{:#x}", state.value) : "");
}

} // namespace bootfarm::mechanism
