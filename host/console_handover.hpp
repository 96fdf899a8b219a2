#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "models/limits.hpp"

namespace bootfarm {

/// Joins a run's console to a user. The run and the terminal call it from their own threads.
class ConsoleHandover {
public:
  /// Takes keys for the guest, or none when the user leaves.
  using Keyboard = std::function<void(std::optional<std::string>)>;

  /// For the run. An empty `keyboard` says that the console has ended.
  void connect(Keyboard keyboard) {
    const std::scoped_lock lock(mutex_);
    keyboard_ = std::move(keyboard);
  }
  void show(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (output_.size() < limits::mib)
      output_ += bytes;
  }

  /// For the terminal.
  bool is_connected() {
    const std::scoped_lock lock(mutex_);
    return static_cast<bool>(keyboard_);
  }
  std::string take_output() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(output_, {});
  }
  void type(std::optional<std::string> keys) {
    if (const std::scoped_lock lock(mutex_); keyboard_)
      keyboard_(std::move(keys));
  }

private:
  std::mutex mutex_;
  Keyboard keyboard_;
  std::string output_;
};

} // namespace bootfarm
