#include "reports/metrics.hpp"

#include <cmath>

#include <prometheus/text_serializer.h>

#include "models/campaign/boards.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

using prometheus::MetricType;
using Labels = std::map<std::string, std::string>;

class Catalogue {
public:
  /// The label of all that follows.
  void set_profile(std::string profile) { profile_ = std::move(profile); }

  template <class Number>
  void counter(const std::string& name, const char* help, Number value, Labels labels = {}) {
    add(name, help, MetricType::Counter, std::move(labels)).counter.value =
        static_cast<double>(value);
  }

  template <class Number>
  void gauge(const std::string& name, const char* help, Number value, Labels labels = {}) {
    add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  void histogram(const std::string& name, const char* help, const Histogram& times,
                 Labels labels = {}) {
    auto& out = add(name, help, MetricType::Histogram, std::move(labels)).histogram;
    out.sample_sum = times.sum;
    for (size_t i = 0; i < times.counts.size(); ++i) {
      out.sample_count += times.counts[i];
      out.bucket.push_back(
          {out.sample_count, i < Histogram::bounds().size() ? Histogram::bounds()[i] : HUGE_VAL});
    }
  }

  void summary(const std::string& name, const char* help, uint64_t count, double sum,
               Labels labels) {
    add(name, help, MetricType::Summary, std::move(labels)).summary = {count, sum, {}};
  }

  std::vector<prometheus::MetricFamily> take() { return std::move(families_); }

private:
  prometheus::ClientMetric& add(const std::string& name, const char* help, MetricType type,
                                Labels labels) {
    const auto [place, is_new] = places_.try_emplace(name, families_.size());
    if (is_new)
      families_.push_back({"bootfarm_" + name, help, type, {}});
    prometheus::ClientMetric& metric = families_[place->second].metric.emplace_back();
    if (!profile_.empty())
      labels["profile"] = profile_;
    for (const auto& [key, value] : labels)
      metric.label.push_back({key, printable(value)});
    return metric;
  }

  std::string profile_;
  std::map<std::string, size_t> places_;
  std::vector<prometheus::MetricFamily> families_;
};

Labels info_labels(const FarmSnapshot::Campaign& campaign) {
  const Manifest& manifest = campaign.manifest;
  Labels labels{{"campaign", campaign.folder},
                {"host", manifest.host.name},
                {"fingerprint", manifest.fingerprint},
                {"version", manifest.version},
                {"faults", ""}};
  for (const auto& fault : manifest.faults)
    labels["faults"] += (labels["faults"].empty() ? "" : " ") + fault;
  for (const auto& [key, value] : manifest.labels) {
    std::string name = key;
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    const auto is_taken = [&] {
      return labels.contains(name) || name == "profile" || name == "job" || name == "instance" ||
             name == "le" || name == "quantile";
    };
    while (std::isalpha(static_cast<unsigned char>(name.front())) == 0 || is_taken())
      name.insert(0, "label_");
    labels[name] = value;
  }
  return labels;
}

/// A study's scenarios share a profile, and so do shards that one farm resumes.
std::string profile_label(const FarmSnapshot::Campaign& campaign, const FarmSnapshot& snapshot) {
  const Manifest& manifest = campaign.manifest;
  const auto profile_of = [](const auto& other) { return other.manifest.profile; };
  if (!manifest.scenario &&
      std::ranges::count(snapshot.campaigns, manifest.profile, profile_of) == 1)
    return manifest.profile;
  if (manifest.plan.shard.count > 1)
    return manifest.profile + "/shard-" + std::to_string(manifest.plan.shard.index);
  return manifest.profile + campaign.folder.substr(campaign.folder.rfind('/'));
}

Merge merge_of(const FarmSnapshot::Campaign& campaign) {
  if (campaign.merge)
    return *campaign.merge;
  Merge alone(campaign.manifest.gate, Scope::shard);
  alone.add(campaign.manifest, campaign.figures.tally);
  return alone;
}

void add_gate(Catalogue& out, const Gate& gate, const Merge& merge) {
  const Evidence evidence = merge.evidence();
  const Trials trials = evidence.counted.trials;
  out.gauge("pass_probability_lower_bound",
            "One-sided bound over the finished prefix; anytime-valid until a fixed -n is reached.",
            lower_bound(trials, gate.confidence, evidence.method));
  out.gauge("pass_probability_upper_bound",
            "One-sided bound over the finished prefix; anytime-valid until a fixed -n is reached.",
            upper_bound(trials, gate.confidence, evidence.method));
  if (gate.p_min)
    out.gauge("gate_p_min", "The pass probability that the gate needs.", *gate.p_min);
  const Decision decision = decide(gate, evidence);
  for (const auto name : names<Decision>)
    out.gauge("gate_decision", "1 for the gate's decision as of now.", name == name_of(decision),
              {{"decision", std::string(name)}});
  out.gauge("campaign_progress_ratio", "How much of -n or --for is done.", merge.progress());
  if (const auto planned = merge.planned_runs())
    out.gauge("runs_planned", "The campaign's -n.", *planned);
}

void add_runs(Catalogue& out, const Manifest& manifest, const LiveFigures& figures,
              const Counts& all) {
  for (const auto& [verdict, count] :
       {std::pair{"pass", all.trials.passed}, {"fail", all.trials.failed}, {"error", all.errors}})
    out.counter("runs_total",
                "Runs on disk, by verdict. An error is the host's fault, and no trial.", count,
                {{"verdict", verdict}});
  out.gauge("runs_active", "Runs in flight.", figures.active);
  out.histogram("time_to_result_seconds", "From launch to ready, of passed runs.", figures.time);
  for (size_t stage = 0; stage < manifest.stages.size(); ++stage)
    out.histogram("stage_duration_seconds", "From the stage before, of passed runs.",
                  figures.stage_durations[stage], {{"stage", manifest.stages[stage]}});
  out.counter("child_cpu_seconds_total", "CPU time of the runs' QEMUs or commands.",
              to_seconds(figures.totals.child_cpu));
}

/// Summed by label, since two sources may share one.
void add_counts(Catalogue& out, const char* name, const char* help,
                const std::map<Labels, uint64_t>& counts) {
  for (const auto& [labels, count] : counts)
    out.counter(name, help, count, labels);
}

void add_failures(Catalogue& out, const Manifest& manifest, const LiveFigures& figures,
                  const Counts& all) {
  std::map<Labels, uint64_t> failures;
  for (const auto name : names<FailureClass>) {
    for (size_t reached = 0; reached <= manifest.stages.size(); ++reached) {
      const auto stage = reached == 0 ? std::nullopt : std::optional(reached - 1);
      const auto found = figures.failures.find({from_name<FailureClass>(name).value(), stage});
      failures[{{"class", std::string(name)},
                {"stage", stage ? manifest.stages[*stage] : "none"}}] +=
          found == figures.failures.end() ? 0 : found->second;
    }
  }
  add_counts(out, "failures_total", "Failed runs, by class and by the last stage reached.",
             failures);
  for (const auto& [key, seen] : figures.signatures) {
    const Labels labels{{"class", std::string(name_of(key.first))}, {"signature", key.second}};
    out.counter("signature_failures_total", "Failed runs, for the first 20 signatures.", seen.count,
                labels);
    out.gauge("signature_latest_run", "The latest run with that signature.", seen.latest_run,
              labels);
  }
  std::map<Labels, uint64_t> known;
  for (size_t bug = 0; bug < manifest.gate.known.size(); ++bug)
    known[{{"ticket", manifest.gate.known[bug].ticket}}] += all.known[bug];
  add_counts(out, "known_failures_total", "Runs that showed a known bug.", known);
  std::map<Labels, uint64_t> fired;
  std::map<Labels, uint64_t> detected;
  for (size_t fault = 0; fault < manifest.faults.size(); ++fault) {
    fired[{{"fault", manifest.faults[fault]}}] += figures.totals.faults[fault].fired;
    detected[{{"fault", manifest.faults[fault]}}] += figures.totals.faults[fault].detected;
  }
  add_counts(out, "fault_injections_total", "Runs in which the fault fired.", fired);
  add_counts(out, "fault_detections_total", "Of those, the runs that failed.", detected);
}

void add_boards_and_checks(Catalogue& out, const Manifest& manifest, const Totals& totals) {
  for (const BoardFigures& board : describe_boards(totals.boards, manifest.gate.confidence)) {
    for (const auto& [verdict, count] : {std::pair{"pass", board.counts.trials.passed},
                                         {"fail", board.counts.trials.failed},
                                         {"error", board.counts.errors}})
      out.counter("board_runs_total", "Runs on one board, by verdict.", count,
                  {{"board", board.name}, {"verdict", verdict}});
    out.gauge("board_set_aside", "1 while a board's stand keeps failing.", board.is_set_aside,
              {{"board", board.name}});
    out.gauge("board_fails_more", "1 if a board fails more than the others, beyond chance.",
              board.fails_more, {{"board", board.name}});
  }
  std::map<Labels, uint64_t> checks;
  for (size_t check = 0; check < totals.checks.size(); ++check) {
    checks[{{"check", manifest.checks[check]}, {"result", "pass"}}] += totals.checks[check].passed;
    checks[{{"check", manifest.checks[check]}, {"result", "fail"}}] += totals.checks[check].failed;
  }
  add_counts(out, "check_runs_total", "Runs of a shell check or a probe, by result.", checks);
}

void add_measures(Catalogue& out, const Manifest& manifest, const Totals& totals) {
  for (size_t place = 0; const MeasureCounts& counts : totals.measures) {
    const MeasureTerms& terms = manifest.measures.at(place++);
    const Labels labels{{"measure", terms.name}, {"unit", terms.unit}};
    out.summary("measure", "A measure, over the runs that became ready.", counts.count, counts.sum,
                labels);
    out.counter("measure_failures_total", "Runs in which a measure was past a limit, or missing.",
                counts.trials.failed, labels);
    if (counts.count == 0)
      continue;
    out.gauge("measure_latest", "A measure in the latest run that gave it.", counts.latest, labels);
    out.gauge("measure_min", "A measure's lowest value so far.", counts.min, labels);
    out.gauge("measure_max", "A measure's highest value so far.", counts.max, labels);
  }
}

void add_properties(Catalogue& out, const Manifest& manifest, const PropertyCounts& counts) {
  if (manifest.properties.empty())
    return;
  for (size_t property = 0; property < manifest.properties.size(); ++property)
    for (size_t result = 0; result < names<PropertyResult>.size(); ++result)
      out.counter("property_runs_total", "Runs, by what they showed of a temporal property.",
                  counts.runs[property].at(result),
                  {{"property", manifest.properties[property]},
                   {"result", std::string(names<PropertyResult>.at(result))}});
  for (const auto& [result, count] :
       {std::pair{"done", counts.commands_done}, {"failed", counts.commands_failed}})
    out.counter("steering_commands_total",
                "Commands sent to guests, by whether they were carried out.", count,
                {{"result", result}});
}

} // namespace

std::vector<prometheus::MetricFamily> collect_metrics(const FarmSnapshot& snapshot) {
  Catalogue out;
  for (const auto& campaign : snapshot.campaigns) {
    const Manifest& manifest = campaign.manifest;
    const Merge merge = merge_of(campaign);
    out.set_profile(profile_label(campaign, snapshot));
    out.gauge("campaign_info", "Names the campaign, with the labels that it was given.", 1,
              info_labels(campaign));
    out.gauge("campaign_running", "1 while runs are due.",
              snapshot.running && !merge.evidence().complete);
    add_gate(out, manifest.gate, merge);
    add_runs(out, manifest, campaign.figures, merge.everything());
    add_failures(out, manifest, campaign.figures, merge.everything());
    add_boards_and_checks(out, manifest, campaign.figures.totals);
    add_measures(out, manifest, campaign.figures.totals);
    add_properties(out, manifest, campaign.figures.totals.properties);
    out.counter("farm_cpu_seconds_total", "This campaign's even share of the farm's own CPU time.",
                to_seconds(snapshot.cpu) / static_cast<double>(snapshot.campaigns.size()));
    out.gauge("farm_resident_bytes", "The memory of the farm that runs this campaign.",
              snapshot.resident_bytes);
    out.gauge("farm_open_descriptors", "The open files of the farm that runs this campaign.",
              snapshot.descriptors);
  }
  return out.take();
}

std::string metrics_text(const FarmSnapshot& snapshot) {
  return prometheus::TextSerializer().Serialize(collect_metrics(snapshot));
}

} // namespace bootfarm
