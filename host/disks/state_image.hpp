#pragma once

#include "host/disks/disk_image.hpp"
#include "models/powercut/recording.hpp"
#include "models/run/crash_state.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {

/// A recording, with what it takes to make disks of it.
struct RecordedDisks {
  Recording recording;
  fs::path data_file;
  /// Of the writes and their data.
  std::string sha256;
  /// What `data_file` names, if that is a scratch copy.
  Fd copy;
};

/// One disk as a power cut has left it. No data is copied: this is a qcow2 of 512-byte clusters
/// whose tables point into the recording's data, and a VMDK descriptor joins those two into one
/// file.
class StateImage {
public:
  StateImage(const RecordedDisks& recorded, size_t disk, const CrashState& state, DiskFile base);

  /// Adds the options with which QEMU opens it. They hold for as long as this lives.
  void describe(QemuOptions& options) const;
  void save_as_raw(const fs::path& file) const;

private:
  DiskFile base_;
  Fd data_;
  Fd tables_ = make_scratch_file();
  Fd descriptor_ = make_scratch_file();
};

} // namespace bootfarm
