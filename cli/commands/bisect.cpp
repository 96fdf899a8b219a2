#include "workflows/bisect/bisect.hpp"
#include <fmt/core.h>
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/bisect/repository.hpp"
#include "host/experiment/sources.hpp"
#include "host/signals.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/suggestion.hpp"
#include "reports/bisect_report.hpp"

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

std::string name_flag(std::string_view flag, const FlagValue& typed, const Words& known) {
  if (typed && std::ranges::count(known, *typed) == 0)
    throw InputError(fmt::format(
        "{}: the profile has no '{}'; {}", flag, *typed,
        known.empty() ? "add a [[measure]]" : suggest(*typed, {known.begin(), known.end()})));
  return typed.value_or("");
}

BisectOptions bisect_options(const BisectArguments& arguments) {
  BisectOptions options{.source = load_profile_source(arguments.profile, arguments.overrides),
                        .rarest = share_flag("--rarest", arguments.rarest).value_or(0.001),
                        .signature = arguments.signature.value_or(""),
                        .slowdown = arguments.slowdown || arguments.slower_than ||
                                    arguments.stage || arguments.measure,
                        .slower_than = duration_flag("--slower-than", arguments.slower_than),
                        .most_runs = integer_flag("-n", arguments.runs, 1, limits::runs),
                        .seed = seed_flag(arguments.seed)};
  const Profile profile = read_profile(options.source);
  Words measures;
  for (const Measure& measure : profile.measures)
    measures.push_back(measure.terms.name);
  options.stage = name_flag("--stage", arguments.stage, profile.stage_names());
  options.measure = name_flag("--measure", arguments.measure, measures);
  if (arguments.measure && (arguments.slowdown || arguments.slower_than || arguments.stage))
    throw InputError("hunt either a --measure or a slowdown");
  options.jobs =
      jobs_flag(arguments.farm.jobs)
          .value_or(std::min<size_t>(
              usable_cores(), machine_type_of(profile.target).needs(profile.target).usual_jobs));
  options.source.path = fs::absolute(options.source.path);
  options.confidence =
      share_flag("--confidence", arguments.confidence).value_or(profile.gate.confidence);
  if (options.confidence <= 0.5 || options.confidence >= 1 || options.rarest < 1e-7 ||
      options.rarest >= 1)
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

Exit report_hunt(const FarmArguments& farm,
                 const std::function<BisectFindings(const BisectObserver&)>& hunt) {
  const Format format = format_flag(farm.format, farm.json);
  TerminalObserver observer(farm);
  const auto show_step = [&](const BisectFindings& so_far) {
    format == Format::json ? print(step_json(so_far)) : say(step_text(so_far));
  };
  const Decision decision = print_document({{conclude(hunt({observer, show_step}))}}, format);
  return observer.finish({}, is_stop_requested() && decision != Decision::accept
                                 ? Exit::interrupted
                                 : exit_for(decision));
}

} // namespace

Exit bisect_command(const BisectArguments& arguments) {
  const BisectOptions options = bisect_options(arguments);
  return report_hunt(arguments.farm, [&](const BisectObserver& observer) {
    return start_bisect(options, arguments.folder, jobs_flag(arguments.farm.jobs), observer);
  });
}

Exit resume_hunt(const ResumeArguments& arguments) {
  return report_hunt(arguments.farm, [&](const BisectObserver& observer) {
    return resume_bisect(arguments.folder, arguments.overrides, jobs_flag(arguments.farm.jobs),
                         observer);
  });
}

} // namespace bootfarm
