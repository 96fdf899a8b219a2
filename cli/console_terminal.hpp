#pragma once

#include <thread>

#include "host/console_handover.hpp"

namespace bootfarm {

/// Joins this terminal to a run's console, from when that is handed over until Ctrl-] or the end of
/// the input.
class ConsoleTerminal {
public:
  ConsoleTerminal();

  const std::shared_ptr<ConsoleHandover>& handover() const { return handover_; }
  /// Leaves the terminal as it was. False if no console ever came.
  bool finish();

private:
  void relay(const std::stop_token& stop);
  bool show_output();

  std::shared_ptr<ConsoleHandover> handover_ = std::make_shared<ConsoleHandover>();
  bool was_connected_ = false;
  bool after_escape_ = false;
  std::jthread thread_;
};

} // namespace bootfarm
