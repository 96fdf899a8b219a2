#include "workflows/replay.hpp"
#include "cli/console_terminal.hpp"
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
  if (arguments.shell && options.debugger_port)
    throw InputError("--shell and --gdb each want the machine at its verdict; give one");
  std::optional<ConsoleTerminal> terminal;
  if (arguments.shell)
    options.handover = terminal.emplace().handover();
  const Replay replay = replay_run(options, observer);
  if (terminal && !terminal->finish())
    say("the machine had ended by its verdict, so there is no console to hand over");
  return exit_for(print_document({{conclude(replay)}}, format));
}

} // namespace bootfarm
