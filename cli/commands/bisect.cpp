#include <fmt/core.h>
#include "cli/flags.hpp"
#include "cli/hunter.hpp"
#include "cli/terminal.hpp"
#include "host/bisect/repository.hpp"
#include "host/shipped.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {
namespace {

std::vector<Revision> revisions_of_images(const Words& images) {
  if (images.size() < 2 || images.size() > limits::commits)
    throw InputError(fmt::format(
        "--images: list 2 to {} files or folders, from the good one to the bad", limits::commits));
  std::vector<Revision> revisions;
  for (const auto& image : images) {
    if (!fs::exists(image))
      throw InputError(fmt::format("--images: there is no {}; check the path", image));
    revisions.push_back(
        {fs::absolute(image).lexically_normal(),
         {},
         revisions.empty() ? std::vector<size_t>{} : std::vector{revisions.size() - 1}});
  }
  return revisions;
}

Brief brief_for(const BisectArguments& arguments) {
  Brief brief{.source = load_profile_source(arguments.profile, arguments.overrides),
              .rarest = share_flag("--rarest", arguments.rarest).value_or(0.001),
              .signature = arguments.signature.value_or(""),
              .slowdown = arguments.slowdown || arguments.slower_than,
              .slower_than = duration_flag("--slower-than", arguments.slower_than),
              .most_runs = integer_flag("-n", arguments.runs, 1, limits::runs),
              .seed = seed_flag(arguments.seed)};
  const Profile profile = read_profile(brief.source);
  brief.jobs =
      admit_jobs(arguments.farm.jobs.value_or(std::to_string(default_jobs(profile.target))), {});
  brief.source.path = fs::absolute(brief.source.path);
  brief.confidence =
      share_flag("--confidence", arguments.confidence).value_or(profile.gate.confidence);
  if (brief.confidence <= 0.5 || brief.confidence >= 1 || brief.rarest < 1e-7 || brief.rarest >= 1)
    throw InputError(
        "--confidence must lie between 0.5 and 1, and --rarest between 1e-7 and 1, such as 0.95 "
        "and 1/1000");
  if (brief.slowdown && arguments.signature)
    throw InputError("hunt either a --signature or a slowdown");
  // It may be a known bug's, which would then be no failure.
  if (arguments.signature)
    brief.source.overrides.emplace_back("known=[]");

  const bool has_commits = arguments.good && arguments.bad && !arguments.build.value_or("").empty();
  if (arguments.images.empty() ? !has_commits : arguments.good || arguments.bad || arguments.build)
    throw InputError(
        "give --good, --bad and --build, or else --images; see bootfarm bisect --help");
  if (has_commits) {
    brief.repository = fs::absolute(arguments.repository.value_or("."));
    brief.build = *arguments.build;
    brief.revisions = list_revisions(brief.repository, *arguments.good, *arguments.bad);
  } else {
    brief.revisions = revisions_of_images(arguments.images);
  }
  return brief;
}

/// The same command again takes its hunt up again, as after a CI job's retry.
void require_same_hunt(const HuntFolder& folder, Brief asked) {
  asked.source = withhold_secrets(std::move(asked.source), withheld_stages(folder.brief().source));
  const auto essence = [](const Brief& brief) {
    return std::tie(brief.source.text, brief.source.overrides, brief.build, brief.signature,
                    brief.slowdown, brief.slower_than, brief.confidence, brief.rarest);
  };
  if (essence(folder.brief()) != essence(asked) ||
      !std::ranges::equal(folder.brief().revisions, asked.revisions, {}, &Revision::name,
                          &Revision::name))
    throw InputError(
        folder.path().string() +
        " holds another hunt; choose another -o, or continue that one with `bootfarm resume`");
}

void require_hunt_format(const FarmArguments& arguments) {
  if (format_flag(arguments.format, arguments.json) > Format::json)
    throw InputError("--format: a hunt is reported as text or json");
}

} // namespace

Exit bisect_command(const BisectArguments& arguments) {
  require_hunt_format(arguments.farm);
  const Brief brief = brief_for(arguments);
  Conductor conductor(arguments.farm);
  const fs::path path = output_folder(arguments.folder, "bisect");
  const bool exists = HuntFolder::exists(path);
  if (!exists && fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
    throw InputError(path.string() + " is not an empty folder; give -o a new one");
  HuntFolder folder(path, exists ? std::nullopt : std::optional(brief));
  require_same_hunt(folder, brief);
  folder.set_most_runs(brief.most_runs);
  say(fmt::format("hunting among {} {}, in {}", brief.revisions.size() - 1,
                  brief.build.empty() ? "images" : "commits", path.string()));
  return Hunter(std::move(folder), brief.source, conductor, arguments.farm).hunt();
}

Exit resume_hunt(const ResumeArguments& arguments) {
  require_hunt_format(arguments.farm);
  Conductor conductor(arguments.farm);
  HuntFolder folder(arguments.folder, std::nullopt);
  ProfileSource source = read_again(folder.source(), false, arguments.overrides);
  return Hunter(std::move(folder), std::move(source), conductor, arguments.farm).hunt();
}

} // namespace bootfarm
