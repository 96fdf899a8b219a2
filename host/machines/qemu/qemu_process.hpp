#pragma once

#include <csignal>

#include "host/machines/child_instance.hpp"
#include "host/machines/qemu/qemu_setup.hpp"
#include "host/machines/qemu/qmp_client.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

/// What a QEMU adds to a child on any clock: its start, its QMP and the meaning of its end.
template <class Child>
class QemuProcess : public Child {
public:
  QemuProcess(SharedSetup setup, Launch launch, Machine::Sink sink)
      : Child(std::move(launch), std::move(sink)),
        setup_(std::move(setup)),
        qmp_(this->launch_.loop->io, [this](const QmpMessage& message) { take_event(message); }) {}

protected:
  using Kind = StreamItem::Kind;
  using Json = QmpClient::Json;

  /// QMP has told of a reset, or has confirmed a fault.
  virtual void take_report(Kind kind, std::string data) = 0;
  /// Stops the machine for its debugger.
  virtual void hold() = 0;
  virtual void on_resumed() {}

  Process start_process() override { return start_qemu(*setup_, this->launch_, qmp_.connect()); }

  /// QEMU sends no event before the first command, so the machine is started only after it.
  void greet() {
    qmp_.listen(this->shared_from_this());
    qmp_.send("qmp_capabilities");
    this->pending_.push_back({Kind::resets_reported});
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
    setup_->is_debugged() && !hurry ? hold() : this->kill_group();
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
      take_report(Kind::reset, {});
    } else if (message.kind == Qmp::resumed) {
      on_resumed();
    }
  }

  std::string last_proof_;
};

} // namespace bootfarm
