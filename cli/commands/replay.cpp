#include "workflows/replay.hpp"
#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "reports/replay_report.hpp"

namespace bootfarm {

Exit replay_command(const ReplayArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  ReplayOptions options{arguments.folder,
                        integer_flag("RUN", arguments.run, 1, limits::runs).value(),
                        arguments.overrides,
                        {},
                        arguments.output};
  if (arguments.gdb || arguments.port)
    options.debugger_port =
        static_cast<uint16_t>(integer_flag("--port", arguments.port, 0, 65535).value_or(0));
  TerminalObserver observer;
  return exit_for(print_document({{conclude(replay_run(options, observer))}}, format));
}

} // namespace bootfarm
