#include "host/mutation/mutation_folder.hpp"

#include "host/mechanism/site_json.hpp"
#include "parsers/mechanism/executable.hpp"

namespace bootfarm {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutationPlan::Mutant, site, part, run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutationPlan::UnreachedFunction, name, location, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutationPlan, program, is_firmware, sites, reached, mutants,
                                   unreached, min_score, obstacle)

WatchedCode watched_code_of(std::string program, bool is_firmware) {
  const mechanism::Code code = mechanism::read_executable(program);
  return {std::move(program), is_firmware, code.address, code.offset, code.bytes.size()};
}

bool MutationFolder::exists() const {
  std::error_code unreadable;
  return fs::exists(path / "mutation.json", unreadable);
}

void MutationFolder::save(const MutationPlan& plan, const std::string& program) const {
  fs::create_directories(path);
  replace_file(path / "program", program);
  write_versioned(path / "mutation.json", plan);
}

MutationPlan MutationFolder::plan() const {
  const auto is_whole = [](const MutationPlan& plan) {
    return plan.reached <= plan.sites &&
           std::ranges::is_sorted(plan.mutants, {}, &MutationPlan::Mutant::part) &&
           std::ranges::none_of(plan.mutants, [](const MutationPlan::Mutant& mutant) {
             return mutant.site.patches.empty();
           });
  };
  return read_versioned<MutationPlan>(path / "mutation.json", is_whole, limits::mutant_list_bytes);
}

void MutationFolder::load_into(Experiment& experiment, MutationPart part) const {
  const MutationPlan planned = plan();
  // The control has the plugin too, since that slows QEMU a little.
  experiment.code = std::make_shared<const WatchedCode>(
      watched_code_of(read_file(path / "program", limits::program_bytes), planned.is_firmware));
  std::vector<RunSpec> specs;
  for (const MutationPlan::Mutant& mutant : planned.mutants)
    if (mutant.part == part)
      for (auto& patches = specs.emplace_back().changes.patches;
           const auto& [address, bytes] : mutant.site.patches)
        patches[address] = bytes;
  if (part != MutationPart::control)
    experiment.planned = std::make_shared<const std::vector<RunSpec>>(std::move(specs));
}

} // namespace bootfarm
