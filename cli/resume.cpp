#include <fmt/format.h>

#include "cli/campaigns.hpp"
#include "cli/terminal.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

Subject prepare_again(const CampaignFolder& folder, const Manifest& manifest) {
  const std::string name = folder.path.string();
  if (manifest.after_the_fact)
    throw InputError(name + " was judged from saved consoles, so there is nothing to boot");
  ProfileSource source = manifest.source;
  if (!manifest.inputs_kept && fs::exists(source.path))
    source.text = read_file(source.path, limits::profile_bytes);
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
      fmt::format("{} cannot be resumed: its fingerprint has changed, in {}; restore that, or "
                  "start a new campaign, with --keep-inputs if it is to outlast a build",
                  name, fmt::join(parts, ", ")));
}

} // namespace

Exit resume_command(const ResumeArguments& arguments) {
  Conductor conductor(arguments.farm);
  const auto folders = require_campaigns(arguments.folder);
  std::vector<OpenCampaign> campaigns;
  std::vector<Subject> subjects;
  for (const CampaignFolder& folder : folders) {
    const Manifest manifest = folder.manifest();
    LiveFigures figures(manifest);
    CampaignWriter writer = CampaignWriter::reopen(folder, [&](const JournalEntry& entry) {
      std::visit([&](const auto& record) { figures.add(record); }, entry);
    });
    if (figures.tally.complete())
      continue;
    subjects.push_back(prepare_again(folder, manifest));
    say(fmt::format("{}: going on after {} runs", manifest.profile,
                    figures.tally.progress().size()));
    campaigns.push_back({subjects.back().experiment, std::move(writer), std::move(figures)});
  }
  Ending ending;
  if (!campaigns.empty()) {
    // As before, since the number of jobs bears on the times, and a board takes only one.
    const size_t before = campaigns.front().writer.manifest().jobs;
    const size_t jobs = admit_jobs(arguments.farm.jobs.value_or(std::to_string(before)), subjects);
    if (jobs != before || campaigns.front().writer.manifest().host.name != describe_host().name)
      say("warning: the host or -j differs from the campaign's start, so its times may shift");
    ending = conductor.conduct(campaigns, jobs);
  }
  return conductor.report(ending, folders);
}

} // namespace bootfarm
