#pragma once

#include "host/machines/qemu/guest_memory.hpp"
#include "host/machines/qemu/host_timed_qemu.hpp"
#include "parsers/console/checkpoint_prefix.hpp"

namespace bootfarm {

/// What the last first boot of a checkpoint has left.
struct SavedBoot {
  std::shared_ptr<Checkpoint> checkpoint;
  bool is_whole = false;
  /// Why the guest can never be held, if so.
  std::string refusal;
};

/// The run that a checkpoint is taken from. It ends with `done` once the guest is saved, or is past
/// saving.
class FirstBoot : public HostTimedQemu {
public:
  FirstBoot(SharedSetup setup, std::shared_ptr<const ConsoleRules> rules,
            std::shared_ptr<SavedBoot> saved, Launch launch, Machine::Sink sink)
      : HostTimedQemu(std::move(setup), std::move(launch), std::move(sink)),
        rules_(std::move(rules)),
        saved_(std::move(saved)) {}

private:
  enum class Phase : uint8_t { booting, holding, saving };

  Process start_process() override;
  void begin() override;
  void obey(const Steering& steering, size_t credit) override;
  void emit(Kind kind, std::string data) override;
  void conclude(StreamItem last) override;

  void start_unless_writes_are_lost(const Json& drives);
  void listen();
  void follow_boot();
  void let_shim_hold();
  void wake_guest();
  void save();
  void follow_migration();
  void stop_at_each_byte(bool wanted) const;
  std::string why_not_held() const;
  Duration now() const { return Clock::now() - launched_; }

  std::shared_ptr<const ConsoleRules> rules_;
  std::shared_ptr<SavedBoot> saved_;
  std::shared_ptr<Checkpoint> checkpoint_ = std::make_shared<Checkpoint>();
  GuestMemory memory_{checkpoint_->memory};
  CheckpointPrefix prefix_{*rules_};
  asio::steady_timer listen_timer_{launch_.loop->io};
  asio::steady_timer save_timer_{launch_.loop->io};
  Phase phase_ = Phase::booting;
  Duration next_search_{};
  Duration hold_ends_{};
  bool is_paused_ = false;
  bool is_saved_ = false;
  std::string refusal_;
};

} // namespace bootfarm
