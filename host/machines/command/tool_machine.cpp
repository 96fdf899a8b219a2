#include "host/machines/command/tool_machine.hpp"

#include "host/machines/command/command_instance.hpp"

namespace bootfarm {
namespace {

class ToolInstance : public CommandInstance {
public:
  using CommandInstance::CommandInstance;

private:
  void emit(Kind kind, std::string data) override {
    if (kind != Kind::bytes)
      CommandInstance::emit(kind, std::move(data));
    else if (output_.size() < limits::line_bytes)
      output_ += data;
  }

  StreamItem last_item(const ChildEnd& end) override {
    StreamItem last = CommandInstance::last_item(end);
    if (last.kind != Kind::exit && last.kind != Kind::crash)
      return last;
    return end.status == 0 && !output_.empty() ? StreamItem{Kind::done, {}, output_}
                                               : end.as(Kind::host_error, "the command");
  }

  std::string output_;
};

struct ToolMachine : Machine {
  ProcessSpec command;

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    return std::make_shared<ToolInstance>(command, std::move(launch), std::move(sink))->start();
  }
};

} // namespace

SharedMachine tool_machine(ProcessSpec command) {
  auto machine = std::make_shared<ToolMachine>();
  machine->command = std::move(command);
  return machine;
}

} // namespace bootfarm
