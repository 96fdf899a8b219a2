#pragma once

#include "host/machines/board/serial_instance.hpp"

namespace bootfarm {

/// Takes a board through one run with the user's hooks: off, perhaps flashed, on, and off again.
class BoardInstance : public SerialInstance {
public:
  BoardInstance(std::shared_ptr<const PreparedBoard> board, Launch launch, Machine::Sink sink);

private:
  using Step = void (BoardInstance::*)();

  void launch() override;
  void carry_out(Order order) override;
  bool take_output(std::string_view bytes) override;
  void end_machine(bool hurry) override;

  /// `next` follows if the hook succeeds and the run goes on.
  void run_hook(std::string_view name, const ProcessSpec& command, Step next);
  void switch_off(Step next);
  void take_stand();
  void flash();
  void note_flashed();
  void rest();
  void await_silence();
  void begin_boot();
  void end_reset();
  void retry_order();
  void confirm_cut();
  void finish();

  Stand& stand_ = *prepared_->stand;
  std::shared_ptr<BackgroundTool> hook_;
  bool is_flashing_ = false;
  /// Its hooks may be run: it is locked, and nobody else has its port.
  bool is_ours_ = false;
  /// A hook is starting the board, and the boot begins with its end or with the first byte.
  bool is_starting_ = false;
  /// The order that the next boot is owed to.
  Order cause_ = Order::power_cycle;
  /// What has come while the reset hook runs, of which the start may be the old boot's.
  std::optional<std::string> during_reset_;
  bool has_tried_off_ = false;
  bool is_winding_down_ = false;
  Order held_order_{};
  /// Since when only the port's silence has been waited for.
  std::optional<Clock::time_point> resting_since_;
  asio::steady_timer order_timer_{launch_.loop->io};
  asio::steady_timer rest_timer_{launch_.loop->io};
};

} // namespace bootfarm
