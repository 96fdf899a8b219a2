#pragma once

#include "host/files.hpp"
#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"

namespace bootfarm {

/// One entry as the journal holds it: a msgpack array of a CRC-32 and a payload.
std::string encode_entry(const JournalEntry& entry);

struct JournalScan {
  /// Where the last sound entry ends. What follows is a torn tail.
  uint64_t sound_bytes = 0;
  /// Each unreadable stretch, in words. A tail that was merely cut short is none.
  std::vector<std::string> damage;
};

/// Passes on each sound entry, in constant memory, and a `Damage` for each unreadable stretch.
/// `from` is the `sound_bytes` of an earlier scan.
JournalScan read_journal(const fs::path& file, const Manifest& manifest,
                         const std::function<void(const JournalEntry&)>& take, uint64_t from = 0);

} // namespace bootfarm
