#pragma once

// What a specification can say of a guest, and ask of it.

#include "models/temporal/record.hpp"

namespace bootfarm {

enum class Sort : uint8_t { event, condition, value, task, queue, mutex, interrupt, mark, none };

template <>
inline constexpr auto names<Sort> = spellings("event", "condition", "value", "task", "queue",
                                              "mutex", "interrupt", "mark", "nothing");

enum class Happening : uint8_t {
  created,
  deleted,
  readied,
  scheduled,
  started,
  finished,
  preempted,
  blocked,
  delayed,
  suspended,
  resumed,
  priority_changed,
  entered,
  left,
  sent,
  received,
  overflowed,
  allocated,
  freed,
  allocation_failed,
  marked,
};

enum class Query : uint8_t {
  exists,
  is_running,
  is_ready,
  is_blocked,
  is_delayed,
  is_suspended,
  in_interrupt,
  priority,
  length,
  heap_used,
  current,
  awaited,
  holder,
};

/// The numbers on the wire, as in guests/freertos/bootfarm_trace.h.
enum class Command : uint8_t {
  suspend_scheduler,
  resume_scheduler,
  suspend,
  resume,
  mask,
  unmask,
  set_priority,
  interrupt,
  destroy,
};

template <>
inline constexpr auto names<Command> =
    spellings("suspend_scheduler", "resume_scheduler", "suspend", "resume", "mask", "unmask",
              "set_priority", "interrupt", "delete");

constexpr Sort operand_of(Command command) {
  if (command <= Command::resume_scheduler)
    return Sort::none;
  return command == Command::mask || command == Command::unmask ? Sort::interrupt : Sort::task;
}

/// The command that ends what this one begins, if any.
constexpr std::optional<Command> undoing(Command command) {
  const auto number = static_cast<uint8_t>(command);
  return command <= Command::mask && number % 2 == 0 ? std::optional(Command(number + 1))
                                                     : std::nullopt;
}

/// How one run went for one property. Campaign files store these.
enum class PropertyResult : uint8_t { held, violated, left_open, never_exercised, unjudged };

template <>
inline constexpr auto names<PropertyResult> =
    spellings("held", "violated", "left_open", "never_exercised", "unjudged");

constexpr bool is_exercised(PropertyResult result) {
  return result < PropertyResult::never_exercised;
}

} // namespace bootfarm
