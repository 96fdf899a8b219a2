#include "workflows/trend.hpp"

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "models/trend/ordering.hpp"
#include "reports/trend/report.hpp"

namespace bootfarm {

Exit trend_command(const TrendArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  const Tolerance tolerance = tolerance_flags(arguments.pass_tolerance, arguments.time_tolerance);
  TerminalObserver notes;
  const auto trends = find_trends(
      arrange_histories(
          read_builds(arguments.folders,
                      arguments.allow_missing ? Scope::shards_at_hand : Scope::campaign, notes),
          arguments.by),
      tolerance);
  return exit_for(print_document(trend_document(trends), format, !arguments.full));
}

} // namespace bootfarm
