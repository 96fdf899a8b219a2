#include <fmt/core.h>
#include "cli/flags.hpp"
#include "workflows/bisect/bisect.hpp"
#include "cli/terminal.hpp"
#include "host/bisect/repository.hpp"
#include "host/experiment/sources.hpp"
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

BisectOptions brief_for(const BisectArguments& arguments) {
  BisectOptions options{.source = load_profile_source(arguments.profile, arguments.overrides),
              .rarest = share_flag("--rarest", arguments.rarest).value_or(0.001),
              .signature = arguments.signature.value_or(""),
              .slowdown = arguments.slowdown || arguments.slower_than,
              .slower_than = duration_flag("--slower-than", arguments.slower_than),
              .most_runs = integer_flag("-n", arguments.runs, 1, limits::runs),
              .seed = seed_flag(arguments.seed)};
  const Profile profile = read_profile(options.source);
  options.jobs =
      admit_jobs(arguments.farm.jobs.value_or(std::to_string(default_jobs(profile.target))), {});
  options.source.path = fs::absolute(options.source.path);
  options.confidence =
      share_flag("--confidence", arguments.confidence).value_or(profile.gate.confidence);
  if (options.confidence <= 0.5 || options.confidence >= 1 || options.rarest < 1e-7 || options.rarest >= 1)
    throw InputError(
        "--confidence must lie between 0.5 and 1, and --rarest between 1e-7 and 1, such as 0.95 "
        "and 1/1000");
  if (options.slowdown && arguments.signature)
    throw InputError("hunt either a --signature or a slowdown");
  // It may be a known bug's, which would then be no failure.
  if (arguments.signature)
    options.source.overrides.emplace_back("known=[]");

  const bool has_commits = arguments.good && arguments.bad && !arguments.build.value_or("").empty();
  if (arguments.images.empty() ? !has_commits : arguments.good || arguments.bad || arguments.build)
    throw InputError(
        "give --good, --bad and --build, or else --images; see bootfarm bisect --help");
  if (has_commits) {
    options.repository = fs::absolute(arguments.repository.value_or("."));
    options.build = *arguments.build;
    options.revisions = list_revisions(options.repository, *arguments.good, *arguments.bad);
  } else {
    options.revisions = revisions_of_images(arguments.images);
  }
  return options;
}

/// The same command again takes its hunt up again, as after a CI job's retry.
void require_same_hunt(const BisectFolder& folder, BisectOptions asked) {
  asked.source = withhold_secrets(std::move(asked.source), withheld_stages(folder.options().source));
  const auto essence = [](const BisectOptions& options) {
    return std::tie(options.source.text, options.source.overrides, options.build, options.signature,
                    options.slowdown, options.slower_than, options.confidence, options.rarest);
  };
  if (essence(folder.options()) != essence(asked) ||
      !std::ranges::equal(folder.options().revisions, asked.revisions, {}, &Revision::name,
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
  const BisectOptions options = brief_for(arguments);
  Conductor conductor(arguments.farm);
  const fs::path path = output_folder(arguments.folder, "bisect");
  const bool exists = BisectFolder::exists(path);
  if (!exists && fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
    throw InputError(path.string() + " is not an empty folder; give -o a new one");
  BisectFolder folder(path, exists ? std::nullopt : std::optional(options));
  require_same_hunt(folder, options);
  folder.set_most_runs(options.most_runs);
  say(fmt::format("hunting among {} {}, in {}", options.revisions.size() - 1,
                  options.build.empty() ? "images" : "commits", path.string()));
  return Hunter(std::move(folder), options.source, conductor, arguments.farm).hunt();
}

Exit resume_hunt(const ResumeArguments& arguments) {
  require_hunt_format(arguments.farm);
  Conductor conductor(arguments.farm);
  BisectFolder folder(arguments.folder, std::nullopt);
  ProfileSource source = read_again(folder.source(), false, arguments.overrides);
  return Hunter(std::move(folder), std::move(source), conductor, arguments.farm).hunt();
}

} // namespace bootfarm
