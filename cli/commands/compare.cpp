#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "models/errors.hpp"
#include "parsers/quantities.hpp"
#include "reports/comparison/report.hpp"

namespace bootfarm {
namespace {

/// A campaign, or its shards.
std::vector<CampaignFolder> folders_of_one(const std::string& path) {
  const Merges merges = require_merges({path});
  if (merges.size() > 1)
    refuse_several(path, merges.front().front().path);
  return merges.front();
}

} // namespace

Exit compare_command(const CompareArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  if (format == Format::csv)
    throw InputError(
        "--format: a comparison has no rows; use json, or `bootfarm report --format csv`");
  const Tolerance tolerance = tolerance_flags(arguments.pass_tolerance, arguments.time_tolerance);
  const auto base_folders = folders_of_one(arguments.base);
  const auto candidate_folders = folders_of_one(arguments.candidate);
  const Series base = load_series(base_folders);
  const Series candidate = load_series(candidate_folders);
  const Comparison comparison = compare(base, candidate, tolerance);
  const ComparisonView view{
      comparison,
      {base, arguments.base, log_commands(base, base_folders)},
      {candidate, arguments.candidate, log_commands(candidate, candidate_folders)}};
  return exit_for(print_document({{conclude(view)}}, format, !arguments.full));
}

} // namespace bootfarm
