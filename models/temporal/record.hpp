#pragma once

#include <bitset>
#include <string>
#include <utility>
#include <vector>

#include "models/limits.hpp"
#include "models/names.hpp"

namespace bootfarm {

/// Groups of a guest's trace hooks, as bits. guests/freertos/bootfarm_trace.h has the same.
namespace hook {
constexpr unsigned tasks = 1, scheduling = 2, priorities = 4, interrupts = 8, queues = 16,
                   mutexes = 32, heap = 64, all = 127;
constexpr auto groups =
    spellings("TASKS", "SCHEDULING", "PRIORITIES", "INTERRUPTS", "QUEUES", "MUTEXES", "HEAP");
} // namespace hook

/// One entry of a trace.
struct Record {
  /// Up to `console`, these are the numbers on the wire. `id` and `value` follow each.
  enum class Kind : uint8_t {
    /// The clock's rate, and the hooks.
    start,
    /// Nothing has happened.
    time,
    /// How many events found the buffer full.
    lost,
    /// An object, and a piece of its name.
    name,
    /// A task, and its priority.
    create,
    priority,
    /// A task or a queue.
    destroy,
    ready,
    run,
    /// A task, and the queue that it waits for, if any.
    block,
    delay,
    suspend,
    /// An interrupt.
    enter,
    leave,
    /// A queue or a mutex, and how many items it holds afterwards.
    queue,
    mutex,
    send,
    receive,
    receive_in_interrupt,
    level,
    overflow,
    /// An address, or 0 for a failure, and a size.
    allocate,
    free,
    /// A mark, and the firmware's own value.
    mark,
    /// A command's number, and 0 if it was carried out.
    acknowledge,
    /// A line that some patterns match.
    console,
    stage,
    propositions,
    /// The trace cannot be trusted from here on; `text` says why.
    gap,
  };

  struct Match {
    size_t pattern = 0;
    std::vector<double> captures;
    bool operator==(const Match&) const = default;
  };

  Kind kind = Kind::time;
  /// False when the trace gives no time for it.
  bool is_timed = true;
  /// The guest's counter lies far behind its last reading, so `time` is that one's.
  bool ran_backwards = false;
  uint32_t id = 0;
  int64_t value = 0;
  Duration time{};
  uint64_t line = 0;
  /// An object's or a stage's name, or a console line.
  std::string text;
  std::vector<Match> matches;
  std::bitset<limits::propositions> propositions;

  /// The others are timed by the guest's own counter.
  bool is_on_run_clock() const { return kind == Kind::console || kind == Kind::stage; }
  bool operator==(const Record&) const = default;
};

template <>
inline constexpr auto names<Record::Kind> =
    spellings("start", "time", "lost", "name", "create", "priority", "destroy", "ready", "run",
              "block", "delay", "suspend", "enter", "leave", "queue", "mutex", "send", "receive",
              "receive_in_interrupt", "level", "overflow", "allocate", "free", "mark",
              "acknowledge", "console", "stage", "propositions", "gap");

/// FNV-1a. A mark is known by this, so that its number is the same in every specification.
constexpr uint32_t id_of_name(std::string_view name) {
  uint32_t hash = 0x811c9dc5;
  for (const char byte : name)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x01000193;
  return hash;
}

/// The last field of a line on the wire, in either direction.
constexpr uint32_t wire_checksum(const std::array<uint32_t, 5>& fields) {
  uint32_t hash = 0x811c9dc5;
  for (const uint32_t field : fields) {
    hash = (hash ^ field) * 0x9e3779b1;
    hash ^= hash >> 15U;
  }
  return hash >> 16U;
}

} // namespace bootfarm
