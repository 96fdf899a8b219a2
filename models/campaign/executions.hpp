#pragma once

#include <unordered_map>
#include "models/campaign/record.hpp"

namespace bootfarm {

/// FNV-1a, for a run's `execution`.
class ConsoleHash {
public:
  void add(uint64_t value) { hash_ = (hash_ ^ value) * 0x100000001b3; }

  void add_bytes(std::string_view bytes) {
    for (const char byte : bytes)
      add(static_cast<unsigned char>(byte));
  }

  /// The same for any line ends, which a copy may have changed.
  void add_text(std::string_view text) {
    for (const char byte : text)
      if (byte != '\r' && byte != '\n')
        add(static_cast<unsigned char>(byte));
  }

  uint64_t value() const { return hash_; }

private:
  uint64_t hash_ = 0xcbf29ce484222325;
};

/// Tells a run that only repeats another, which is no fresh evidence.
class Executions {
public:
  bool repeats(const RunRecord& record) {
    if (record.execution == 0 || record.outcome.verdict == Verdict::error)
      return false;
    // A run that is launched again does not repeat itself.
    const uint64_t identity = record.seed + record.run;
    return seen_.try_emplace(record.execution, identity).first->second != identity;
  }

private:
  std::unordered_map<uint64_t, uint64_t> seen_;
};

} // namespace bootfarm
