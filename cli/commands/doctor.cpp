#include "workflows/doctor.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "reports/advice_report.hpp"

namespace bootfarm {

Exit doctor_command(const DoctorArguments& arguments) {
  TerminalObserver observer;
  const auto advice =
      examine(arguments.profile
                  ? std::optional(load_profile_source(*arguments.profile, arguments.overrides))
                  : std::nullopt,
              observer);
  const bool sound = std::ranges::none_of(
      advice, [](const Advice& item) { return item.level == Advice::Level::problem; });

  print(arguments.json ? advice_json(advice, sound) : advice_text(advice));
  if (sound)
    return Exit::success;
  return arguments.profile ? Exit::rejected : Exit::host_failed;
}

} // namespace bootfarm
