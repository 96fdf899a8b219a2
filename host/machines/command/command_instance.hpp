#pragma once

#include "host/machines/child_instance.hpp"
#include "host/machines/host_timed_instance.hpp"

namespace bootfarm {

/// A program whose standard output is the console. It runs under a keeper.
class CommandInstance : public ChildInstance<HostTimedInstance> {
public:
  CommandInstance(ProcessSpec command, Launch launch, Machine::Sink sink)
      : ChildInstance(std::move(launch), std::move(sink)), command_(std::move(command)) {}

protected:
  Process start_process() override;
  void carry_out(Order order) override;
  void end_child(bool hurry) override;
  void begin_again() override;
  StreamItem last_item(const ChildEnd& end) override;

private:
  ProcessSpec command_;
  bool is_told_to_end_ = false;
};

} // namespace bootfarm
