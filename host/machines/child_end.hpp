#pragma once

#include <optional>

#include "models/run/stream.hpp"

namespace bootfarm {

/// What is known of a child that has ended.
struct ChildEnd {
  bool is_qemu = false;
  /// As `wait` gives it.
  int status = 0;
  bool had_output = false;
  /// The end of its standard error.
  std::string_view messages;

  /// By its exit status, a command blames the stand, or its keeper could not start it.
  bool is_excused() const;
  /// Says whose fault the end is.
  StreamItem last_item() const;
};

/// The line in which QEMU says that the host failed a card or a flash chip. Those send no event.
std::optional<std::string> find_host_fault(std::string_view qemu_messages);

} // namespace bootfarm
