#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace bootfarm {

/// The disk that QEMU's `blklogwrites` driver keeps its log on, served by NBD. QEMU tells the guest
/// that a write is done only once this has answered, which puts it in order with the console.
class WriteLog {
public:
  /// A write, or with no sectors a flush.
  struct Entry {
    uint64_t sector = 0;
    uint64_t sectors = 0;
    /// Empty for a write of zeros. It lasts for one call.
    std::string_view data;
  };

  /// What the server says first.
  static std::string greeting();

  /// Gives the answers. Throws std::runtime_error for what QEMU would not send.
  std::string feed(std::string_view bytes, const std::function<void(const Entry&)>& take);

private:
  void read_entry(uint64_t offset, std::string_view bytes,
                  const std::function<void(const Entry&)>& take);

  std::string unread_;
  /// By their place in the log, the parts that are still to come of very long writes.
  std::map<uint64_t, Entry> unfinished_;
};

} // namespace bootfarm
