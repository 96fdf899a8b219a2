#pragma once

#include "host/machines/host_timed_instance.hpp"
#include "host/machines/qemu/qemu_process.hpp"

namespace bootfarm {

/// A QEMU that runs freely, from a cold start or from a checkpoint.
class HostTimedQemu : public QemuProcess<HostTimedInstance> {
public:
  using QemuProcess::QemuProcess;

protected:
  void begin() override;
  void obey(const Steering& steering, size_t credit) override;
  void carry_out(Order order) override;
  void emit(Kind kind, std::string data) override;
  void take_report(Kind kind, std::string data) override { report(kind, std::move(data)); }
  void begin_again() override;
  void quit() override { qmp_.send("quit"); }
  void hold() override { qmp_.send("stop"); }
  void on_resumed() override;
  void note_last_stage() override;
  void conclude(StreamItem last) override;

  /// Leaves the memory out of a migration, since a checkpoint keeps it in a file of its own.
  void leave_memory_out();

private:
  void send_break();

  asio::steady_timer sysrq_timer_{launch_.loop->io};
  std::string sysrq_keys_;
  /// Set between a break and its key.
  std::optional<std::string> held_keys_;
  bool is_restored_ = false;
};

} // namespace bootfarm
