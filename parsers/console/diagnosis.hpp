#pragma once

#include <array>

#include "models/run/event.hpp"
#include "parsers/console/dialects/linux.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Keeps what would explain a run that fails without a report: its last lines, what init
/// waits for, and the blocked tasks that SysRq shows.
class Diagnosis {
public:
  void observe(const Line& line);

  /// What follows is the answer to the farm's questions, and not the guest's own last words.
  void begin_probe() { probing_ = true; }
  /// From here on the farm types at the guest, whose answers say nothing of the failure.
  void close() { is_closed_ = true; }

  void note_cpus(std::string places) { cpus_ = std::move(places); }
  /// The guest has turned down what was typed. An empty clause takes that back.
  void note_refusal(std::string clause) { refusal_ = std::move(clause); }
  std::string recent_lines() const;
  /// Those before the last line, the nearest first.
  std::vector<std::string_view> messages_above(size_t count) const;
  void fill(event::End& end) const;

private:
  std::array<std::string, 12> recent_;
  size_t count_ = 0;
  uint64_t last_id_ = 0;
  uint64_t unfinished_id_ = 0;
  size_t unfinished_at_ = 0;
  size_t last_message_ = 0;
  std::string awaited_;
  std::string refusal_;
  bool probing_ = false;
  bool is_closed_ = false;
  BlockedTasks blocked_;
  std::string cpus_;
};

} // namespace bootfarm
