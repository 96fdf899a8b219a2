#include "cli/campaigns.hpp"

#include <fmt/core.h>

#include <fmt/format.h>
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/trial.hpp"
#include "host/shipped.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/run/watch.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "reports/temporal/report.hpp"

namespace bootfarm {
namespace {

std::shared_ptr<const Experiment> ready_to_run(std::shared_ptr<const Experiment> experiment) {
  if (!experiment || !experiment->profile().checkpoint)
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

} // namespace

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

Subject prepare_again(const CampaignFolder& folder, const Manifest& manifest,
                      std::string_view verb) {
  const std::string name = folder.path.string();
  if (manifest.after_the_fact)
    throw InputError(name + " was judged from saved consoles, so there is nothing to boot");
  ProfileSource source = manifest.source;
  if (!manifest.inputs_kept && fs::exists(source.path)) {
    source.text = read_file(source.path, limits::profile_bytes);
    load_specifications(source);
  }
  Subject subject = prepare_subject(
      source, RecordedInputs{manifest.inputs,
                             manifest.inputs_kept ? std::optional(folder.path) : std::nullopt});
  const auto changed = differences(manifest.ingredients, subject.experiment->ingredients);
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
                             std::shared_ptr<const Experiment> experiment) {
  LiveFigures figures(folder.manifest());
  CampaignWriter writer = CampaignWriter::reopen(folder, [&](const JournalEntry& entry) {
    std::visit([&](const auto& record) { figures.add(record); }, entry);
  });
  if (!experiment && !figures.tally.complete())
    experiment = ready_to_run(prepare_again(folder, writer.manifest(), "resumed").experiment);
  return {std::move(experiment), std::move(writer), std::move(figures)};
}

Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const Ingredients& ingredients) {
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

std::string folder_name(std::string_view name) {
  static const Pattern unsafe(R"(^[.-]|[^\pL\pN._+=-])");
  return unsafe.replace(std::string(name), "_");
}

fs::path output_folder(const Typed& given, std::string_view name) {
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
