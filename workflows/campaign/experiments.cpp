#include "workflows/campaign/experiments.hpp"

#include <fmt/format.h>

#include "host/campaign/migration.hpp"
#include "host/experiment/sources.hpp"
#include "host/mutation/mutation_folder.hpp"
#include "host/powercut/cut_folder.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {
namespace {

/// Its runs had no word for systemd on their command line, and a replay needs the same one.
bool is_before_services(const Manifest& manifest) {
  const auto parser = manifest.ingredients.find("parser");
  return parser != manifest.ingredients.end() && parser->second == "1";
}

} // namespace

SharedExperiment prepare_profile(ProfileSource source, Observer& observer,
                                 std::optional<RecordedInputs> recorded) {
  Profile profile = read_profile(source);
  auto experiment = std::make_shared<const Experiment>(
      prepare_experiment(std::move(source), std::move(profile), std::move(recorded)));
  observer.on_prepared(experiment->profile());
  for (const auto& warning : experiment->warnings)
    observer.note("warning: " + warning);
  return experiment;
}

ProfileSource read_again(ProfileSource stored, bool follows_edits, const Words& overrides) {
  const auto files_of = [](const ProfileSource& source) {
    return ProfileSource{.path = source.path, .text = source.text, .bases = source.bases};
  };
  const auto withheld = follows_edits ? std::vector<size_t>{} : withheld_stages(files_of(stored));
  const auto is_there = [&](const BaseProfile& base) {
    return fs::exists(folder_of(stored) / base.path);
  };
  if ((follows_edits || !withheld.empty()) && fs::exists(stored.path) &&
      std::ranges::all_of(stored.bases, is_there)) {
    ProfileSource now{stored.path, read_file(stored.path, limits::profile_bytes)};
    load_bases(now);
    const ProfileSource kept = follows_edits ? stored : withhold_secrets(now, withheld);
    if (kept.text == stored.text && kept.bases == stored.bases) {
      stored.text = now.text;
      stored.bases = now.bases;
    }
    if (follows_edits)
      load_specifications(stored);
  }
  stored.overrides.insert(stored.overrides.end(), overrides.begin(), overrides.end());
  return stored;
}

std::vector<std::string> changed_parts(const Manifest& manifest, const Experiment& experiment) {
  auto changed = differences(in_current_format(manifest).ingredients, experiment.ingredients);
  // A later release goes on with an earlier one's campaign.
  std::erase(changed, "parser");
  if (is_before_services(manifest))
    std::erase(changed, "services");
  return changed;
}

SharedExperiment prepare_again(const CampaignFolder& folder, const Manifest& manifest,
                               std::string_view verb, const Words& overrides, Observer& observer,
                               bool ignores_edits) {
  const std::string name = folder.path.string();
  if (manifest.after_the_fact)
    throw InputError(name + " was judged from saved consoles, so there is nothing to boot");
  ProfileSource source =
      read_again(manifest.source, !manifest.inputs_kept && !ignores_edits, overrides);
  if (is_before_services(manifest))
    source.overrides.emplace_back("console.services=false");
  SharedExperiment experiment = prepare_profile(
      std::move(source), observer,
      RecordedInputs{manifest.inputs,
                     manifest.inputs_kept ? std::optional(folder.path) : std::nullopt});
  if (manifest.source.cut != CutMethod::none) {
    const auto with_cuts = std::make_shared<Experiment>(*experiment);
    const CutFolder cuts = CutFolder::of(folder);
    cuts.load_into(*with_cuts, cuts.plan());
    experiment = with_cuts;
  }
  if (!manifest.source.mutated.empty() && manifest.scenario) {
    const auto with_mutants = std::make_shared<Experiment>(*experiment);
    MutationFolder::of(folder).load_into(*with_mutants,
                                         static_cast<MutationPart>(manifest.scenario->place));
    experiment = with_mutants;
  }
  const auto changed = changed_parts(manifest, *experiment);
  if (changed.empty())
    return experiment;
  std::vector<std::string> parts;
  for (const auto& part : changed) {
    const RecordedInputs recorded{manifest.inputs};
    const Input* input = recorded.find(part);
    parts.push_back(input != nullptr ? fmt::format("{} ({})", part, input->path) : part);
  }
  throw InputError(
      fmt::format("{} cannot be {}: its fingerprint has changed, in {}; restore that, or "
                  "start a new campaign, with --keep-inputs if it is to outlast a build",
                  name, verb, fmt::join(parts, ", ")));
}

} // namespace bootfarm
