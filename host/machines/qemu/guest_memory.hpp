#pragma once

#include <optional>

#include "guests/shim/mailbox.h"
#include "host/files.hpp"

namespace bootfarm {

/// A file in memory.
Fd make_memory_file();

/// A running guest's memory, seen from the host.
class GuestMemory {
public:
  explicit GuestMemory(const Fd& file) : file_(&file) {}

  /// Looks through the pages that the guest has touched, unless the mailbox is known.
  bool find_mailbox();
  bool has_mailbox() const { return place_.has_value(); }
  uint64_t mailbox_place() const { return place_.value(); }

  Mailbox read() const;
  /// Sets the field at this offset to 1.
  void raise(size_t field) const;

private:
  const Fd* file_;
  std::optional<uint64_t> place_;
};

} // namespace bootfarm
