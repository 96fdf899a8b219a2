#include <unistd.h>

#include <fmt/core.h>

#include "workflows/check/log_checker.hpp"
#include "cli/terminal.hpp"
#include "host/saved_logs.hpp"
#include "models/errors.hpp"

namespace bootfarm {

Exit check_command(const CheckArguments& arguments) {
  if (arguments.patterns) {
    for (const auto& source : LogChecker(arguments).rules().sources())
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
    if (campaigns.size() == 1 && paths.size() == 1 && missing_beside({campaigns}).empty())
      return LogChecker(arguments).check_campaign(campaigns.front());
    if (campaigns.size() > 1 && campaigns.front().manifest().plan.shard.count > 1)
      throw InputError(
          fmt::format("check each shard by itself with -o, as in `-o again/0 {}`, and merge those "
                      "with `bootfarm report again`",
                      campaigns.front().path.string()));
    if (!campaigns.empty())
      throw InputError(fmt::format("a campaign is checked by itself; give only {}",
                                   campaigns.front().path.string()));
  }
  return LogChecker(arguments).check_files(list_logs({paths.begin(), paths.end()}));
}

} // namespace bootfarm
