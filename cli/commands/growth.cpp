#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "host/files.hpp"
#include "parsers/failure_times.hpp"
#include "reports/growth_report.hpp"

namespace bootfarm {

Exit growth_command(const GrowthArguments& arguments) {
  const auto times =
      read_failure_times({arguments.file, read_file(arguments.file, limits::failure_list_bytes),
                          arguments.column, arguments.cumulative});
  if (!arguments.cumulative && times.size() >= 8 && std::ranges::is_sorted(times) &&
      times.front() < times.back())
    say("warning: no time is shorter than the one before; if they count from the start, give "
        "--cumulative");
  const auto growth = fit_growth(times);
  print(arguments.json ? json_report(times, growth) : text_report(times, growth));
  return Exit::success;
}

} // namespace bootfarm
