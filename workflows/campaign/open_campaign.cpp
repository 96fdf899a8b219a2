#include "workflows/campaign/open_campaign.hpp"

#include <fmt/core.h>

#include <fmt/format.h>
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "workflows/campaign/trial_boots.hpp"
#include "host/campaign/migration.hpp"
#include "host/experiment/sources.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/run/watch.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"
#include "reports/temporal/report.hpp"

namespace bootfarm {

std::shared_ptr<const Experiment> ready_to_run(std::shared_ptr<const Experiment> experiment) {
  if (!experiment->profile().checkpoint || experiment->base.checkpoint)
    return experiment;
  say(fmt::format("{}: booting to the checkpoint at stage '{}'", experiment->profile().name,
                  experiment->profile().checkpoint_name()));
  auto restored = std::make_shared<Experiment>(*experiment);
  catch_stop_signals();
  take_checkpoint(*restored, [] {
    if (is_stop_requested())
      throw Interrupted();
  });
  return restored;
}

void note_oddities(const Specification& specification) {
  for (const Property& property : specification.properties)
    if (const auto oddity = oddity_of(property))
      say("note: " + *oddity);
}

Subject prepare_subject(ProfileSource source, std::optional<RecordedInputs> recorded) {
  auto experiment = std::make_shared<Experiment>(
      prepare_experiment(read_profile(source), folder_of(source), std::move(recorded)));
  for (const auto& [name, value] : {std::pair{"OUTPUT", source.output}, {"COMMIT", source.commit}})
    if (!value.empty())
      experiment->base.environment.push_back(fmt::format("BOOTFARM_{}={}", name, value));
  if (const auto& specification = experiment->profile().specification)
    note_oddities(*specification);
  for (const auto& warning : experiment->warnings)
    say("warning: " + warning);
  return {std::move(source), std::move(experiment)};
}

ProfileSource read_again(ProfileSource stored, bool follows_edits, const Words& overrides) {
  const auto withheld =
      follows_edits ? std::vector<size_t>{} : withheld_stages({stored.path, stored.text});
  if ((follows_edits || !withheld.empty()) && fs::exists(stored.path)) {
    const std::string text = read_file(stored.path, limits::profile_bytes);
    if (follows_edits || withhold_secrets({stored.path, text}, withheld).text == stored.text)
      stored.text = text;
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
  return changed;
}

Subject prepare_again(const CampaignFolder& folder, const Manifest& manifest, std::string_view verb,
                      const Words& overrides) {
  const std::string name = folder.path.string();
  if (manifest.after_the_fact)
    throw InputError(name + " was judged from saved consoles, so there is nothing to boot");
  Subject subject = prepare_subject(
      read_again(manifest.source, !manifest.inputs_kept, overrides),
      RecordedInputs{manifest.inputs,
                     manifest.inputs_kept ? std::optional(folder.path) : std::nullopt});
  const auto changed = changed_parts(manifest, *subject.experiment);
  if (changed.empty())
    return subject;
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

OpenCampaign reopen_campaign(const CampaignFolder& folder,
                             const std::function<Subject(const Manifest&)>& prepare) {
  LiveFigures figures(folder.manifest());
  CampaignWriter writer =
      CampaignWriter::reopen(folder, [&](const JournalEntry& entry) { figures.add(entry); });
  if (figures.tally.complete())
    return {nullptr, std::move(writer), std::move(figures)};
  auto experiment = ready_to_run(prepare(writer.manifest()).experiment);
  if (figures.tally.has_open_launches()) {
    const StopRecord kill{StopReason::killed, figures.tally.elapsed()};
    writer.append(kill);
    figures.add(kill);
  }
  return {std::move(experiment), std::move(writer), std::move(figures)};
}

Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const FingerprintParts& ingredients) {
  return {.profile = profile.name,
          .fingerprint = fingerprint_of(ingredients),
          .ingredients = ingredients,
          .stages = profile.stage_names(),
          .properties = profile.property_names(),
          .gate = profile.gate,
          .faults = profile.fault_descriptions(),
          .checkpoint = profile.checkpoint_name(),
          .longest_run = longest_run(profile),
          .source = source,
          .version = BOOTFARM_VERSION,
          .started = utc_now("%FT%TZ"),
          .host = describe_host()};
}

Manifest draft_manifest(const Subject& subject, Plan plan, uint64_t seed, size_t jobs) {
  const Experiment& experiment = *subject.experiment;
  Manifest manifest = draft_manifest(subject.source, experiment.profile(), experiment.ingredients);
  manifest.source.path = fs::absolute(subject.source.path);
  manifest.clock = experiment.base.clock;
  manifest.plan = plan;
  manifest.seed = seed;
  manifest.inputs = experiment.inputs;
  manifest.jobs = jobs;
  return manifest;
}

OpenCampaign begin_campaign(const Subject& subject, CampaignWriter writer, Manifest manifest) {
  const auto experiment = ready_to_run(subject.experiment);
  LiveFigures figures(manifest);
  writer.begin(std::move(manifest));
  return {experiment, std::move(writer), std::move(figures)};
}

std::vector<OpenCampaign> begin_campaigns(std::vector<PlannedCampaign> planned) {
  Words parts;
  for (auto& [subject, writer, manifest] : planned) {
    subject.experiment = ready_to_run(subject.experiment);
    if (planned.size() > 1)
      parts.push_back(manifest.part = writer.folder().path.filename());
  }
  std::vector<OpenCampaign> campaigns;
  for (auto& [subject, writer, manifest] : planned) {
    manifest.parts = parts;
    campaigns.push_back(begin_campaign(subject, std::move(writer), std::move(manifest)));
  }
  return campaigns;
}

std::string folder_name(std::string_view name) {
  static const Pattern unsafe(R"(^[.-]|[^\pL\pN._+=-])");
  return unsafe.replace(std::string(name), "_");
}

fs::path output_folder(const FlagValue& given, std::string_view name) {
  if (given && given->empty())
    throw InputError("-o: give the name of a folder");
  if (given && !campaigns_in(*given).empty())
    refuse_to_overwrite({*given});
  if (given)
    return *given;
  const std::string stem = fmt::format("runs/{}-{}", folder_name(name), utc_now("%Y%m%d-%H%M%S"));
  fs::path folder = stem;
  for (int attempt = 2; !fs::create_directories(folder); ++attempt)
    folder = fmt::format("{}-{}", stem, attempt);
  return folder;
}

} // namespace bootfarm
