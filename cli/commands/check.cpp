#include <unistd.h>

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "host/saved_logs.hpp"
#include "reports/campaign/report.hpp"
#include "reports/log_report.hpp"
#include "reports/phrases.hpp"
#include "workflows/check/log_checker.hpp"

namespace bootfarm {
namespace {

Exit report_series(const Series& series, const CheckArguments& arguments,
                   std::function<std::string(uint64_t)> console_of) {
  const Summary summary = summarise(series);
  if (const Format format = format_flag(arguments.format, arguments.json); format != Format::csv)
    return exit_for(print_document(
        {{conclude({series, summary, arguments.folder.value_or(""), std::move(console_of)})}},
        format, !arguments.full));
  CsvColumns columns;
  columns.add(series.manifest());
  print(csv_header(columns));
  csv_rows(series, columns, print);
  return exit_for(summary.decision);
}

} // namespace

Exit check_command(const CheckArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  Words stages;
  LogChecker checker(
      {arguments.profile ? load_profile_source(*arguments.profile, arguments.overrides)
                         : ProfileSource{},
       arguments.gate || format > Format::json, arguments.folder, [&](const JudgedLog& log) {
         print(format == Format::json ? json_report(log, stages) : text_report(log, stages));
       }});
  stages = checker.rules().profile.stage_names();
  TerminalObserver observer;
  const auto finish = [&](std::function<std::string(uint64_t)> console_of) {
    const auto& series = checker.series();
    return series ? report_series(*series, arguments, std::move(console_of))
                  : exit_for(checker.decide_boots(observer));
  };
  if (arguments.patterns) {
    for (const auto& source : checker.rules().sources())
      print(source + "\n");
    return Exit::success;
  }
  if (arguments.logs.empty() && isatty(STDIN_FILENO) != 0)
    throw InputError("give logs, a folder of them or a campaign's folder, or pipe a log in");
  if (!arguments.profile && !arguments.overrides.empty())
    throw InputError("--set needs --profile");
  const Words paths = arguments.logs.empty() ? Words{"-"} : arguments.logs;
  for (const auto& path : paths) {
    const auto campaigns = campaigns_in(path);
    if (campaigns.size() == 1 && paths.size() == 1 && missing_beside({campaigns}).empty()) {
      checker.check_campaign(campaigns.front());
      return finish([&](uint64_t run) { return log_command_for(campaigns.front().path, run); });
    }
    if (campaigns.size() > 1 && campaigns.front().manifest().plan.shard.count > 1)
      throw InputError(
          fmt::format("check each shard by itself with -o, as in `-o again/0 {}`, and merge those "
                      "with `bootfarm report again`",
                      campaigns.front().path.string()));
    if (!campaigns.empty())
      throw InputError(fmt::format("a campaign is checked by itself; give only {}",
                                   campaigns.front().path.string()));
  }
  const bool has_read_all = checker.check_files(list_logs({paths.begin(), paths.end()}), observer);
  const Exit exit = finish([&](uint64_t run) { return checker.boot_name(run); });
  return has_read_all ? exit : Exit::bad_input;
}

} // namespace bootfarm
