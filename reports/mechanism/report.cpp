#include "reports/mechanism/report.hpp"

#include <numeric>

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm::mechanism {
namespace {

std::string percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string figure(double value, int decimals = 3) {
  return std::isnan(value) ? "–" : fmt::format("{:.{}f}", value, decimals);
}

uint64_t total_of(const OperatorCounts& counts) {
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

std::string frequent(const Spectrum& spectrum, unsigned symbols, unsigned length) {
  Cells parts;
  for (const size_t bin : fullest(spectrum, 3))
    parts.push_back(
        fmt::format("{} {:.0f}%", sequence_of(bin, symbols, length), 100 * spectrum[bin]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Section golden_runs(const Findings& findings) {
  Grid grid{{"input", "states", "exit status"}};
  for (size_t pair = 0; pair < findings.goldens.size(); ++pair)
    grid.rows.push_back({findings.study.pairs[pair].name,
                         std::to_string(findings.goldens[pair].states),
                         std::to_string(findings.goldens[pair].end.status)});
  return {"Golden runs", {grid}};
}

Section golden_spectra(const Findings& findings) {
  const Study& study = findings.study;
  Grid grid{{"program", fmt::format("most frequent {}-grams", study.view.k),
             "most frequent BIP 7-grams", "call length"},
            {},
            "lll"};
  Section section{"Golden spectra"};
  for (size_t program = 0; program < findings.pooled.size(); ++program) {
    const GoldenSpectra& own = findings.pooled[program];
    grid.rows.push_back(
        {study.programs[program].name, frequent(own.states, state_names.size(), study.view.k),
         frequent(own.branches, branch_kinds, branch_window), figure(own.call_length(), 1)});
    if (program < 24)
      section.blocks.emplace_back(
          spectrum_plot(study.programs[program].name, own.states, study.view.k));
  }
  section.blocks.insert(
      section.blocks.begin(),
      {grid, Note{"0 is UJS, 1 CJS, 2 CLS, 3 BRETS and 4 ARETS; in BIP, 0 is a jump, 1 a "
                  "conditional one, 2 a call and 3 a return. "
                  "The call length is the mean number of states in a call that makes no other"}});
  return section;
}

Section fault_distribution(const Findings& findings) {
  const Injection& injection = findings.injection.value();
  Grid grid{{"% of sites", "sites"}};
  grid.header.insert(grid.header.end(), names<Operator>.begin(), names<Operator>.end());
  for (size_t program = 0; program < injection.sites.size(); ++program) {
    const uint64_t total = total_of(injection.sites[program]);
    Cells& row = grid.rows.emplace_back(
        Cells{findings.study.programs.at(program).name, std::to_string(total)});
    for (const uint64_t sites : injection.sites[program])
      row.push_back(figure(100 * static_cast<double>(sites) / static_cast<double>(total), 1));
  }
  return {
      "Fault distribution",
      {grid, Note{fmt::format("{} drawn with seed {}, of which {} are reached and have to be run",
                              count_of(injection.mutants.size(), "fault"), findings.study.seed,
                              injection.runs)}}};
}

template <class Type>
Grid shares_grid(std::string title) {
  Grid grid{{std::move(title), "mutants", "reached"}};
  for (std::string name : Cells(names<Type>.begin(), names<Type>.end())) {
    std::ranges::replace(name, '_', ' ');
    grid.header.push_back(std::move(name));
  }
  return grid;
}

void add_shares(Grid& grid, std::string name, const Behaviour& behaviour,
                const std::vector<Estimate>& shares) {
  Cells& row = grid.rows.emplace_back(
      Cells{std::move(name), std::to_string(behaviour.mutants), percent(behaviour.reached)});
  for (const auto& [value, low, high] : shares)
    row.push_back(fmt::format("{:.1f}% ({:.0f}–{:.0f})", 100 * value, std::floor(100 * low + 1e-9),
                              std::abs(std::ceil(100 * high - 1e-9))));
  row.resize(grid.header.size(), "–");
}

Section failure_spectra(const Findings& findings) {
  Grid failures = shares_grid<FailureType>("failure");
  Grid errors = shares_grid<ErrorType>("first error");
  for (size_t program = 0; program < findings.study.programs.size(); ++program) {
    const Behaviour behaviour = behaviour_of(findings, program);
    add_shares(failures, findings.study.programs[program].name, behaviour, behaviour.failures);
    add_shares(errors, findings.study.programs[program].name, behaviour, behaviour.errors);
  }
  Section section{"Errors and failures",
                  {Note{fmt::format("the share of {}, with {:g}% intervals",
                                    findings.study.view.reached_only ? "the faults that are reached"
                                                                     : "all faults, reached or not",
                                    100 * findings.study.view.confidence)},
                   failures, errors, shares_plot(findings, false), shares_plot(findings, true)}};
  for (const FailureType failure : {FailureType::abnormal_end, FailureType::wrong_output})
    if (const auto sample = distances(findings.results, failure); !sample.empty())
      section.blocks.emplace_back(Note{
          fmt::format("from the first error to the end of a run with {}: a median of {:.0f} "
                      "states, and at most {:.0f} in 9 runs of 10",
                      failure == FailureType::abnormal_end ? "an abnormal end" : "wrong output",
                      quantile(sample, 0.5), quantile(sample, 0.9))});
  return section;
}

Section operators(const Findings& findings) {
  Grid grid = shares_grid<FailureType>("operator");
  for (size_t place = 0; place < operator_count; ++place) {
    const auto kind = static_cast<Operator>(place);
    const Behaviour behaviour = behaviour_of(findings, {}, kind);
    add_shares(grid, fmt::format("{} ({})", name_of(kind), class_of(kind)), behaviour,
               behaviour.failures);
  }
  return {"Operators", {grid}};
}

Section fragile_functions(const Findings& findings, const std::string& folder) {
  const auto ranked = rank_functions(findings.study, findings.strata);
  if (ranked.empty())
    return {};
  Grid grid{
      {"silent wrong output in", "program", "share of its faults", "rank", "mutants"}, {}, "ll"};
  Section section{"Fragile functions"};
  for (size_t i = 0; i < std::min<size_t>(ranked.size(), 15); ++i) {
    const FragileFunction& one = ranked[i];
    grid.rows.push_back({one.name, findings.study.programs[one.program].name,
                         fmt::format("{} ({:.1f}–{:.1f})", percent(one.share.value),
                                     100 * one.share.low, 100 * one.share.high),
                         fmt::format("{}–{}", one.best_rank, one.worst_rank),
                         fmt::format("{} of {}", one.wrong_outputs, one.mutants)});
    const Site& site = one.example->site;
    if (i < 5)
      section.blocks.emplace_back(
          Excerpt{fmt::format("{} at {}: {}{}", one.name, site.location(), site.change(),
                              one.result->differs_untraced ? untraced_warning : ""),
                  fmt::format("bootfarm mechanism mutant {} --run {} --save mutant",
                              shell_path(folder), one.example->run),
                  std::string(trim(site.source.text + "\n" + one.result->diff))});
  }
  section.blocks.insert(section.blocks.begin(),
                        {grid, Note{"with another seed, a function may take any rank in its range; "
                                    "more `mutants` narrow that"}});
  return section;
}

std::string members_of(const Study& study, const Labels& labels, size_t cluster) {
  Cells members;
  for (size_t program = 0; program < study.programs.size(); ++program) {
    size_t inside = 0;
    for (size_t pair = 0; pair < labels.size(); ++pair)
      inside += study.pairs[pair].program == program && labels[pair] == cluster ? 1 : 0;
    const size_t all = std::ranges::count(study.pairs, program, &Pair::program);
    if (inside > 0)
      members.push_back(study.programs[program].name +
                        (inside < all ? fmt::format(" ({}/{})", inside, all) : ""));
  }
  return fmt::format("{}", fmt::join(members, ", "));
}

template <class Type>
std::string typical(const Spectrum& spectrum) {
  Cells parts;
  for (const size_t type : fullest(spectrum, 3))
    parts.push_back(fmt::format("{} {:.0f}%", names<Type>.at(type), 100 * spectrum[type]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Section clusters(const Findings& findings) {
  Section section{"Clusters"};
  Grid grid{{"cluster", "typical", "programs"}, {}, "lll"};
  const auto& arrangements = findings.clusters.value().arrangements;
  for (size_t kind = 0; kind < arrangements.size(); ++kind) {
    const Arrangement& own = arrangements.at(kind);
    for (size_t cluster = 0; cluster < own.centres.size(); ++cluster) {
      const Spectrum& centre = own.centres[cluster];
      grid.rows.push_back({fmt::format("{} {}", own.by, cluster + 1),
                           kind == 0   ? frequent(centre, state_names.size(), findings.study.view.k)
                           : kind == 1 ? typical<ErrorType>(centre)
                           : kind == 2 ? typical<FailureType>(centre)
                                       : frequent(centre, branch_kinds, branch_window),
                           members_of(findings.study, own.clustering.labels, cluster)});
    }
    section.blocks.emplace_back(cluster_map(own));
  }
  section.blocks.emplace_back(std::move(grid));
  for (size_t kind = 0; kind < 3 && findings.study.pairs.size() <= 60; ++kind)
    section.blocks.emplace_back(similarity_plot(arrangements.at(kind)));
  return section;
}

std::string finding_in_words(std::string_view what, const std::array<Cohesion, 2>& both,
                             double confidence) {
  const auto& [fgbb, bip] = both;
  if (std::isnan(fgbb.mean))
    return fmt::format(
        "no golden cluster has two programs, so nothing can be said of {}; add programs, or lower "
        "`clusters`",
        what);
  return fmt::format(
      "clusters of golden runs {} {} better than chance (p = {:.3f}): similarity {} with FGBB, {} "
      "with BIP and {} at random",
      fgbb.p <= 1 - confidence ? "predict" : "are not shown to predict", what, fgbb.p,
      figure(fgbb.mean), figure(bip.mean), figure(fgbb.random));
}

Section predictions(const Findings& findings) {
  const auto& all = findings.clusters.value().predictions;
  Grid grid{
      {"similarity", "errors: FGBB", "BIP", "random", "p", "failures: FGBB", "BIP", "random", "p"}};
  for (const auto& [kind, errors, failures] : all) {
    Cells& row = grid.rows.emplace_back(Cells{std::string(kind ? name_of(*kind) : "all")});
    for (const auto& [fgbb, bip] : {errors, failures})
      row.insert(row.end(),
                 {figure(fgbb.mean), figure(bip.mean), figure(fgbb.random), figure(fgbb.p)});
  }
  Section section{
      "Do programs that run alike also fail alike?",
      {Note{finding_in_words("errors", all.back().errors, findings.study.view.confidence)},
       Note{finding_in_words("failures", all.back().failures, findings.study.view.confidence)}}};
  if (!std::isnan(all.back().errors.front().mean) || !std::isnan(all.back().errors.back().mean))
    section.blocks.emplace_back(std::move(grid));
  return section;
}

Section reliability(const Findings& findings) {
  Grid grid{{"spread of failure counts", "within clusters", "at random", "p"}};
  for (size_t kind = 0; const auto& [mean, random, p] : findings.reliability.value().spreads)
    grid.rows.push_back({fmt::format("by {}", findings.clusters.value().arrangements.at(kind++).by),
                         figure(mean), figure(random), figure(p)});
  return {"Reliability",
          {Note{fmt::format("simulated from the mutants' results, for {} faults and {} intervals",
                            findings.study.view.faults, findings.study.view.intervals)},
           grid, history_plot(findings)}};
}

std::string headline(const Findings& findings) {
  const Study& study = findings.study;
  std::string text =
      fmt::format("{}: {}, {}", study.name, count_of(study.programs.size(), "program"),
                  count_of(study.pairs.size(), "input"));
  if (!findings.results.empty() || !findings.strata.empty())
    text += fmt::format(", {} of {} mutants run", findings.results.size(),
                        findings.injection.value().runs);
  std::array<double, names<FailureType>.size()> counts{};
  for (const auto& [run, result] : findings.results)
    counts.at(static_cast<size_t>(result.failure)) +=
        100.0 / static_cast<double>(findings.results.size());
  if (!findings.results.empty())
    text += fmt::format(
        "; {:.0f}% of those ended abnormally, {:.0f}% timed out, and {:.0f}% gave wrong output in "
        "silence",
        counts[1], counts[2], counts[3]);
  return text;
}

} // namespace

Behaviour behaviour_of(const Findings& findings, std::optional<size_t> program,
                       std::optional<Operator> kind) {
  const Study& study = findings.study;
  Strata chosen;
  for (size_t pair = 0; pair < findings.strata.size(); ++pair) {
    const size_t own = study.pairs[pair].program;
    // Among programs, each counts the same, however large it is.
    const double scale =
        program
            ? 1
            : 1e9 / static_cast<double>(
                        std::max<uint64_t>(total_of(findings.injection.value().sites.at(own)), 1) *
                        std::ranges::count(study.pairs, own, &Pair::program));
    for (size_t place = 0; program.value_or(own) == own && place < operator_count; ++place)
      if (const Stratum& stratum = findings.strata[pair][place];
          !kind || *kind == static_cast<Operator>(place))
        chosen.push_back({stratum.sites * scale, stratum.reached * scale, stratum.sample});
  }
  return weigh(chosen, study.view);
}

Conclusion conclude(const Findings& findings, std::optional<Step> only, const std::string& folder) {
  const auto shows = [&](Step step, bool is_there) {
    return is_there && only.value_or(step) == step;
  };
  const bool is_complete =
      only.value_or(Step::run) < Step::run ||
      (findings.injection && findings.results.size() == findings.injection->runs);
  Conclusion conclusion{"mechanism",
                        {.profile = findings.study.name},
                        is_complete ? Decision::accept : Decision::inconclusive,
                        is_complete ? "STUDY" : "UNFINISHED",
                        headline(findings),
                        {},
                        json_report(findings)};
  auto& sections = conclusion.sections;
  if (shows(Step::classify, !findings.strata.empty()))
    sections = {failure_spectra(findings), fragile_functions(findings, folder),
                operators(findings)};
  if (shows(Step::cluster, findings.clusters.has_value()))
    sections.insert(sections.end(), {clusters(findings), predictions(findings)});
  if (shows(Step::reliability, findings.reliability.has_value()))
    sections.push_back(reliability(findings));
  if (shows(Step::spectra, !findings.pooled.empty()))
    sections.push_back(golden_spectra(findings));
  if (shows(Step::inject, findings.injection.has_value()))
    sections.push_back(fault_distribution(findings));
  if (only == Step::trace)
    sections.push_back(golden_runs(findings));
  Section doubts{"Doubts"};
  for (size_t pair = 0; pair < findings.goldens.size(); ++pair)
    if (const int status = findings.goldens[pair].end.status; status != 0)
      doubts.blocks.emplace_back(
          Note{fmt::format("{} exits with {} with no fault injected; if that is an error, check "
                           "its args, and that `files` land beside the program",
                           findings.study.pairs[pair].name, status),
               true});
  if (const auto unsure = findings.injection ? std::ranges::count_if(findings.injection->mutants,
                                                                     [](const Mutant& one) {
                                                                       return !one.site.is_sure;
                                                                     })
                                             : 0;
      unsure > 0)
    doubts.blocks.emplace_back(
        Note{fmt::format("the class of {} is not sure, so the figures by operator are rough; build "
                         "with -g, and keep the sources",
                         count_of(unsure, "fault")),
             true});
  sections.insert(sections.begin(), std::move(doubts));
  const std::string next = !is_complete ? "go on with: bootfarm resume "
                           : only       ? "the whole report: bootfarm mechanism "
                                  : "for the maps and the spectra: bootfarm report --format html ";
  sections.push_back({"Study", {Note{next + shell_path(folder)}}});
  return conclusion;
}

} // namespace bootfarm::mechanism
