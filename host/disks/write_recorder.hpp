#pragma once

#include "host/files.hpp"
#include "models/powercut/recording.hpp"
#include "parsers/qemu/write_log.hpp"

namespace bootfarm {

/// Keeps what one run writes to its disks: the data in a file, and the rest in a `Recording`.
class WriteRecorder {
public:
  /// A run that is tried again starts from nothing.
  void begin(std::vector<Recording::Disk> disks);
  /// Throws HostError. Past a limit it keeps nothing more, and `is_full` holds.
  void add(size_t disk, const WriteLog::Entry& entry, Duration at);

  /// A scratch file, since it may hold secrets.
  const Fd& data() const { return data_; }
  bool is_full() const { return is_full_; }
  const Recording& recording() const { return recording_; }

private:
  Fd data_;
  uint64_t sectors_ = 0;
  /// Zeros take no room in the file, but they do in the search for states.
  uint64_t sectors_with_zeros_ = 0;
  /// By disk: it has been written since its last flush.
  std::vector<bool> is_dirty_;
  Duration last_at_{};
  bool is_full_ = false;
  Recording recording_;
};

} // namespace bootfarm
