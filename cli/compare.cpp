#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "models/errors.hpp"
#include "parsers/quantities.hpp"
#include "reports/comparison/report.hpp"

namespace bootfarm {
namespace {

std::optional<double> tolerance_flag(std::string_view flag, const Typed& typed,
                                     double (*parse)(std::string_view)) try {
  return typed ? std::optional(parse(*typed)) : std::nullopt;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", flag, error.what()));
}

} // namespace

Exit compare_command(const CompareArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  if (format == Format::csv)
    throw InputError(
        "--format: a comparison has no rows; use json, or `bootfarm report --format csv`");
  const Tolerance tolerance{
      tolerance_flag("--pass-tolerance", arguments.pass_tolerance, parse_share),
      tolerance_flag("--time-tolerance", arguments.time_tolerance, parse_growth)};
  const CampaignFolder base_folder = require_campaign(arguments.base);
  const CampaignFolder candidate_folder = require_campaign(arguments.candidate);
  const Series base = load_series({base_folder});
  const Series candidate = load_series({candidate_folder});
  const auto side = [](const Series& series, const fs::path& folder) {
    return ComparedSide{series, folder, [=](uint64_t run) { return log_command_for(folder, run); }};
  };
  const Comparison comparison = compare(base, candidate, tolerance);
  return exit_for(
      print_document({{conclude(ComparisonView{comparison, side(base, base_folder.path),
                                               side(candidate, candidate_folder.path)})}},
                     format));
}

} // namespace bootfarm
