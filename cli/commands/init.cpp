#include <fmt/format.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "parsers/quantities.hpp"
#include "reports/advice_report.hpp"
#include "reports/json.hpp"
#include "workflows/init/init.hpp"

namespace bootfarm {

Exit init_command(const InitArguments& arguments) {
  const uint64_t boots = integer_flag("-n", arguments.boots, 1, 1000).value_or(4);
  const Duration timeout = duration_flag("--timeout", arguments.timeout).value_or(5min);
  const double margin = parse_number(arguments.margin.value_or("3")).value_or(0);
  if (margin < 1 || margin > 1000)
    throw InputError("--margin: give a factor from 1 to 1000, such as 3");
  TerminalObserver observer;
  const InitResult draft = draft_profile(
      {arguments, arguments.name, arguments.output, arguments.ready, arguments.allow, boots, margin,
       timeout, arguments.user, arguments.password_variable, arguments.host_clock},
      observer);
  if (!draft.failure.empty()) {
    say(advice_text(draft.failure) + "the console is in " + draft.console.string() + "\n" +
        "no profile is written, since the image did not become ready; if it did, name its ready "
        "line with --ready, or a harmless report with --allow");
    return Exit::rejected;
  }
  if (draft.is_guessed)
    say(fmt::format("warning: no usual prompt showed, so ready is a guess, '{}'; check it",
                    draft.profile.stages.back().markers.front()));
  const Architecture* arch = draft.profile.target.arch;
  const auto stages = draft.profile.stage_names();
  print(arguments.json
            ? json_line({{"profile", draft.file},
                         {"arch", arch != nullptr ? Json(arch->name) : Json()},
                         {"stages", stages},
                         {"checks", draft.profile.shell_checks()},
                         {"guessed", draft.is_guessed}})
            : printable(fmt::format("wrote {}, with the stages {}\n  next: bootfarm run {}\n",
                                    draft.file.string(), fmt::join(stages, ", "),
                                    shell_path(draft.file.string()))));
  return Exit::success;
}

} // namespace bootfarm
