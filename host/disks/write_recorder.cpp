#include "host/disks/write_recorder.hpp"

#include <fcntl.h>

#include "models/limits.hpp"

namespace bootfarm {

void WriteRecorder::begin(std::vector<Recording::Disk> disks) {
  *this = {};
  data_ = make_scratch_file();
  recording_.disks = std::move(disks);
  is_dirty_.resize(recording_.disks.size());
}

void WriteRecorder::add(size_t disk, const WriteLog::Entry& entry, Duration at) {
  // A flush may be told more than once.
  const bool was_dirty = is_dirty_.at(disk);
  is_dirty_[disk] = entry.sectors > 0;
  if (entry.sectors == 0 && !was_dirty)
    return;
  sectors_with_zeros_ += entry.sectors;
  is_full_ = is_full_ || sectors_with_zeros_ > limits::recording_bytes / sector_bytes ||
             recording_.writes.size() + recording_.flushes.size() == limits::recorded_writes;
  if (is_full_)
    return;
  last_at_ = std::max(at, last_at_ + 1ns);
  if (entry.sectors == 0)
    return recording_.flushes.push_back({disk, last_at_});
  recording_.writes.push_back({disk, entry.sector, entry.sectors,
                               entry.data.empty() ? std::nullopt : std::optional(sectors_),
                               last_at_});
  write_at(data_, sectors_ * sector_bytes, entry.data, "the recording");
  sectors_ += entry.data.size() / sector_bytes;
}

} // namespace bootfarm
