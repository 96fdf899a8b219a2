#include "host/campaign/manifest_file.hpp"

#include "host/json_file.hpp"

namespace bootfarm {

// The members' names are the file's keys.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeLimit, percent, within)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownBug, signature, ticket, rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, pass_rate, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, p_min, confidence, time_limits, max_failures, never, known,
                                   tolerance, optional_properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, runs, duration, until_decided, shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostInfo, name, system, cpu, cores, memory_bytes, load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, role, path, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpecificationFile, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BaseProfile, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureTerms, name, unit, better, tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileSource, path, text, overrides, faults, only_given_faults,
                                   output, commit, specifications, cut, bases, mutated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, place, dose, obstacle)

namespace stored {

struct Fields : Manifest {};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fields, profile, fingerprint, ingredients, stages, properties,
                                   gate, plan, seed, faults, scenario, clock, checkpoint,
                                   longest_run, source, inputs, inputs_kept, disk_budget, version,
                                   started, host, jobs, kernel_version, labels, after_the_fact,
                                   parts, part, checks, boards, keeps_disks, measures,
                                   started_microseconds)

} // namespace stored

void to_json(nlohmann::json& to, const Manifest& from) {
  to = stored::Fields{from};
}

void from_json(const nlohmann::json& from, Manifest& to) {
  to = from.get<stored::Fields>();
  to.format_read = from.at("format");
  to.gate.properties = to.properties;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Revision, name, title, parents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BisectOptions, source, repository, build, revisions, confidence,
                                   rarest, signature, slowdown, slower_than, most_runs, seed, jobs,
                                   stage, measure)

namespace {

bool is_sound(const Manifest& manifest) {
  const Gate& gate = manifest.gate;
  const Shard& shard = manifest.plan.shard;
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  const auto is_inner = [](double value) { return value > 0 && value < 1; };
  return shard.index < shard.count && shard.count <= limits::runs &&
         manifest.plan.runs.value_or(0) <= limits::runs && !manifest.stages.empty() &&
         manifest.stages.size() <= limits::stages && manifest.faults.size() <= limits::faults &&
         manifest.measures.size() <= limits::measures && is_inner(gate.p_min.value_or(0.5)) &&
         gate.confidence > 0.5 && gate.confidence < 1 &&
         std::ranges::all_of(gate.time_limits, is_inner, &TimeLimit::share) &&
         std::ranges::all_of(gate.known, is_share, &KnownBug::rate);
}

/// A key that format 1 did not have takes its member's default. The loss of any other is damage,
/// since a default might relax the gate.
void add_later_keys(nlohmann::json& manifest) {
  static const std::map<std::string, std::string> first_keys{
      {"",
       " profile fingerprint ingredients stages properties gate plan seed faults scenario clock "
       "checkpoint longest_run source inputs inputs_kept disk_budget version started host jobs "
       "kernel_version labels after_the_fact "},
      {"/gate", " p_min confidence time_limits max_failures never known tolerance "},
      {"/plan", " runs duration until_decided shard "},
      {"/source", " path text overrides faults only_given_faults output commit specifications "},
      {"/host", ""}};
  const nlohmann::json defaults = Manifest{};
  for (const auto& [place, keys] : first_keys)
    for (const nlohmann::json::json_pointer pointer(place);
         const auto& item : defaults[pointer].items())
      if (keys.find(" " + item.key() + " ") == std::string::npos)
        manifest.at(pointer).emplace(item.key(), item.value());
}

} // namespace

std::string manifest_text(const Manifest& manifest) {
  return versioned_text(manifest);
}

void write_manifest(const fs::path& file, const Manifest& manifest) {
  write_versioned(file, manifest);
}

Manifest read_manifest(const fs::path& file) {
  return read_versioned<Manifest>(file, is_sound, limits::manifest_bytes, add_later_keys);
}

void write_bisect_options(const fs::path& file, const BisectOptions& options) {
  write_versioned(file, options);
}

BisectOptions read_bisect_options(const fs::path& file) {
  const auto is_whole = [](const BisectOptions& options) {
    return options.revisions.size() > 1 && options.rarest > 0;
  };
  return read_versioned<BisectOptions>(
      file, is_whole, limits::manifest_bytes, [](nlohmann::json& options) {
        options.at("source").emplace("cut", CutMethod::none);
        options.at("source").emplace("bases", nlohmann::json::array());
        options.at("source").emplace("mutated", "");
        options.emplace("stage", "");
        options.emplace("measure", "");
      });
}

} // namespace bootfarm
