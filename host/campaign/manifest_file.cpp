#include "host/campaign/manifest_file.hpp"

#include "host/json_file.hpp"

namespace bootfarm {

// The members' names are the file's keys. A key that a later release adds needs a default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeLimit, percent, within)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownBug, signature, ticket, rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, pass_rate, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, p_min, confidence, time_limits, max_failures, never, known,
                                   tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, runs, duration, until_decided, shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostInfo, name, system, cpu, cores, memory_bytes, load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, role, path, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpecificationFile, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileSource, path, text, overrides, faults, only_given_faults,
                                   output, commit, specifications)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, place, dose, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, profile, fingerprint, ingredients, stages, properties,
                                   gate, plan, seed, faults, scenario, clock, checkpoint,
                                   longest_run, source, inputs, inputs_kept, disk_budget, version,
                                   started, host, jobs, kernel_version, labels, after_the_fact)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Revision, name, title, parents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Brief, source, repository, build, revisions, confidence, rarest,
                                   signature, slowdown, slower_than, most_runs, seed, jobs)

void write_manifest(const fs::path& file, const Manifest& manifest) {
  write_versioned(file, manifest);
}

Manifest read_manifest(const fs::path& file) {
  return read_versioned<Manifest>(file, [](const Manifest& manifest) {
    return manifest.plan.shard.index < manifest.plan.shard.count;
  });
}

void write_brief(const fs::path& file, const Brief& brief) {
  write_versioned(file, brief);
}

Brief read_brief(const fs::path& file) {
  return read_versioned<Brief>(
      file, [](const Brief& brief) { return brief.revisions.size() > 1 && brief.rarest > 0; });
}

} // namespace bootfarm
