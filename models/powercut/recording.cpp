#include "models/powercut/recording.hpp"
#include <algorithm>

namespace bootfarm {

void Recording::settle() {
  first = std::ranges::lower_bound(writes, begin, {}, &Write::at) - writes.begin();
  std::vector<Duration> next_flush(disks.size(), Duration::max());
  auto flush = flushes.rbegin();
  for (auto write = writes.rbegin(); write != writes.rend(); ++write) {
    for (; flush != flushes.rend() && flush->at > write->at; ++flush)
      next_flush.at(flush->disk) = flush->at;
    write->safe_at = disks.at(write->disk).has_cache ? next_flush[write->disk] : write->at;
  }
}

} // namespace bootfarm
