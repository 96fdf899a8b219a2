#include <fmt/core.h>

#include "host/machines/command/command_instance.hpp"
#include "host/machines/machine_type.hpp"
#include "host/machines/user_command.hpp"
#include "host/process/tool.hpp"

namespace bootfarm {
namespace {

class CommandMachine : public Machine {
public:
  explicit CommandMachine(ProcessSpec command) : command_(std::move(command)) {}

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    return std::make_shared<CommandInstance>(command_, std::move(launch), std::move(sink))->start();
  }

  std::string command_line(const Launch& launch) const override {
    return fmt::format("cd {} && {} {}", shell_quote(command_.folder),
                       shell_line(launch.environment), shell_line(command_.argv));
  }

private:
  ProcessSpec command_;
};

SharedMachine prepare_command(const Preparation& preparation) {
  const Target& target = preparation.profile.target;
  UserCommand command =
      find_command(target.command, "command", "command", target.inputs ? 1 : SIZE_MAX, preparation);
  find_listed_inputs(preparation);
  preparation.fingerprint["command"] = shell_line(command.described);
  return std::make_shared<CommandMachine>(std::move(command.process));
}

} // namespace

MachineType command_machine() {
  return {.name = "a command",
          .is_meant = [](const Target& target) { return !target.command.empty(); },
          .can = [](const Target& /*target*/) { return Capabilities{.freeze = true}; },
          // It takes a keeper, a script and the program that it waits for, and is likely to drive
          // one board.
          .needs =
              [](const Target& /*target*/) {
                return Needs{.least_memory = limits::mib, .tasks = 3, .usual_jobs = 1};
              },
          .prepare = prepare_command};
}

} // namespace bootfarm
