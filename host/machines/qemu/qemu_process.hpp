#pragma once

#include <csignal>

#include <fmt/core.h>
#include "host/disks/write_recorder.hpp"
#include "host/machines/child_instance.hpp"
#include "host/machines/qemu/code_plan.hpp"
#include "host/machines/qemu/log_listener.hpp"
#include "host/machines/qemu/qemu_setup.hpp"
#include "host/machines/qemu/qmp_client.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {

/// What a QEMU adds to a child on any clock: its start, its QMP and the meaning of its end.
template <class Timed>
class QemuProcess : public ChildInstance<Timed> {
public:
  QemuProcess(SharedSetup setup, Launch launch, Machine::Sink sink)
      : ChildInstance<Timed>(std::move(launch), std::move(sink)),
        setup_(std::move(setup)),
        qmp_(this->launch_.loop->io, [this](const QmpMessage& message) { take_event(message); }) {}

protected:
  using Kind = StreamItem::Kind;
  using Json = QmpClient::Json;

  /// QMP has told of a reset, or has confirmed a fault.
  virtual void take_report(Kind kind, std::string data) = 0;
  /// Has QEMU end in order, with all that the guest wrote on its disks.
  virtual void quit() = 0;
  /// Stops the machine for its debugger.
  virtual void hold() = 0;
  virtual void on_resumed() {}

  Process start_process() override { return start_as(*setup_); }

  Process start_as(const QemuSetup& setup) {
    std::vector<Fd> sockets;
    sockets.push_back(qmp_.connect());
    const size_t logs = this->launch_.recorder ? writable_disks(setup.config).size() : 0;
    for (size_t disk = 0; disk < logs; ++disk)
      sockets.push_back(listeners_.emplace_back(make_listener(disk))->connect());
    // A power cycle keeps it, so that it tells of every boot.
    if (this->launch_.code && !code_)
      code_.emplace(*this->launch_.code, this->launch_.spec.changes.patches);
    Process process = start_qemu(setup, this->launch_, sockets, *disks_,
                                 code_ ? code_->qemu_arguments() : Words{});
    if (this->launch_.keeps_disks)
      this->save_disks_ = [disks = disks_](const fs::path& stem) { disks->save(stem); };
    return process;
  }

  /// QEMU sends no event before the first command, so the machine is started only after it.
  void greet() {
    qmp_.listen(this->shared_from_this());
    qmp_.send("qmp_capabilities");
    for (const auto& listener : std::exchange(listeners_, {}))
      listener->listen();
    if (!setup_->target.forward.empty())
      qmp_.ask_monitor("info usernet", [this](const std::string& table) { learn_ports(table); });
    if (!std::exchange(has_greeted_, true))
      this->pending_.push_back({Kind::resets_reported});
  }

  void cycle_power() {
    this->restart_child();
    quit();
  }

  void run_machine() {
    if (!setup_->is_debugged())
      qmp_.send("cont");
  }

  void report_memory() {
    qmp_.send("query-memory-size-summary", [this](const Json& size) {
      confirm(std::string(proof::memory) + size.at("base-memory").dump());
    });
  }

  /// A proof that is the same as the last is dropped: a failing disk sends an event for each read.
  void confirm(const std::string& proof) {
    if (!proof.empty() && !this->is_ending() && std::exchange(last_proof_, proof) != proof)
      take_report(Kind::notice, proof);
  }

  void end_child(bool hurry) override {
    // A QEMU that is killed has not written all of its overlays' tables.
    constexpr Duration time_to_quit = 10s;
    if (hurry || !(setup_->is_debugged() || this->launch_.keeps_disks))
      return this->kill_group();
    if (setup_->is_debugged())
      return hold();
    quit();
    this->after(this->end_timer_, LiveInstance::Clock::now() + time_to_quit,
                &QemuProcess::kill_now);
  }

  /// A card or a flash chip that the host has failed sends no event.
  void take_messages(std::string_view tail) override {
    static const Pattern failed(R"([^\n]*(?:error on host side|Could not update PFLASH)[^\n]*)");
    if (const auto found = failed.groups(tail);
        !found.empty() && !has_bad_disk() && !this->is_ending())
      this->give_up(valid_utf8(found.front()), Kind::host_fault);
  }

  StreamItem last_item(const ChildEnd& end) override {
    qmp_.close();
    listeners_.clear();
    if (code_)
      this->code_run_ = code_->result();
    if (this->cut_at_)
      return {Kind::cut};
    Kind kind = end.kind();
    if (end.signal() == SIGXFSZ || end.signal() == SIGXCPU)
      kind = Kind::host_fault;
    // QEMU catches SIGTERM and exits with 0, perhaps before QMP is up.
    else if (end.messages.find("terminating on signal") != std::string_view::npos)
      kind = Kind::host_error;
    else if (kind == Kind::exit && end.code() != 0)
      kind = Kind::crash;
    return end.as(kind, "QEMU");
  }

  SharedSetup setup_;
  QmpClient qmp_;

private:
  bool has_bad_disk() const { return !this->launch_.spec.changes.bad_disks.empty(); }

  void take_event(const QmpMessage& message) {
    using Qmp = QmpMessage::Kind;
    if (this->is_ending())
      return;
    if (message.kind == Qmp::disk_error && has_bad_disk()) {
      confirm(std::string(proof::io_error));
    } else if (message.kind >= Qmp::host_fault) {
      this->give_up(message.text,
                    message.kind == Qmp::stopped ? Kind::host_error : Kind::host_fault);
    } else if (message.kind == Qmp::reset) {
      confirm(message.text);
      setup_->plans_resets ? reset_halted_machine() : take_report(Kind::reset, {});
    } else if (message.kind == Qmp::was_reset && std::exchange(is_resetting_, false)) {
      take_report(Kind::reset, {});
      qmp_.require("set-action", {{"reboot", "shutdown"}});
      qmp_.require("cont");
    } else if (message.kind == Qmp::powered_off && setup_->plans_resets &&
               !setup_->outlasts_power_off) {
      qmp_.send("quit");
    } else if (message.kind == Qmp::resumed) {
      on_resumed();
    }
  }

  void kill_now() { this->kill_group(); }

  void reset_halted_machine() {
    is_resetting_ = true;
    qmp_.require("set-action", {{"reboot", "reset"}});
    qmp_.require("system_reset");
  }

  /// The kernel has picked them, so no other run or program can have the same.
  void learn_ports(const std::string& table) {
    Words& environment = this->launch_.environment;
    for (const uint16_t port : setup_->target.forward) {
      const std::string name = fmt::format("BOOTFARM_PORT_{}=", port);
      std::erase_if(environment, [&](const std::string& one) { return one.starts_with(name); });
      environment.push_back(name + read_forwarded_port(table, port));
    }
  }

  std::shared_ptr<LogListener> make_listener(size_t disk) {
    auto self = std::static_pointer_cast<QemuProcess>(this->shared_from_this());
    const auto take = [self, disk](const WriteLog::Entry& entry) {
      // All that the guest printed before this write is in the pipe, and gets an earlier time.
      if (self->read_console() > 0)
        self->deliver();
      if (!self->is_ending())
        self->launch_.recorder->add(disk, entry, LiveInstance::Clock::now() - self->launched_);
    };
    return std::make_shared<LogListener>(this->launch_.loop->io, take, [self](std::string why) {
      self->give_up(std::move(why), Kind::host_fault);
    });
  }

  std::shared_ptr<RunDisks> disks_ = std::make_shared<RunDisks>();
  /// Until they listen, and then keep themselves.
  std::vector<std::shared_ptr<LogListener>> listeners_;
  std::optional<CodePlan> code_;
  bool has_greeted_ = false;
  bool is_resetting_ = false;
  std::string last_proof_;
};

} // namespace bootfarm
