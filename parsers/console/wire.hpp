#pragma once

// What guests/freertos/bootfarm_trace.c writes. docs/freertos.md has both formats.

#include <functional>
#include <optional>

#include "models/temporal/record.hpp"

namespace bootfarm {

constexpr std::string_view trace_prefix = "@bf ";

/// Where a whole trace line starts, if `line` ends in one. It may have interrupted other text.
std::optional<size_t> find_trace_line(std::string_view line);

/// Makes records of a guest's entries: unwraps its counter, joins names, and notices what is
/// missing.
class WireDecoder {
public:
  /// Number, counter, kind, id and value.
  using Entry = std::array<uint32_t, 5>;

  /// Nothing for a piece of a name. `line` starts with the prefix.
  std::optional<Record> read_line(std::string_view line, uint64_t number);
  std::optional<Record> read(const Entry& entry, uint64_t line);

  static std::optional<Entry> parse(std::string_view line);

private:
  std::optional<Record> add_to_name(Record record);

  uint32_t next_ = 0;
  uint32_t rate_ = 0;
  uint32_t counter_ = 0;
  uint64_t ticks_ = 0;
  std::string name_;
};

/// Reads the buffer out of a device's memory, wherever it lies there. A record's place stands for
/// its line. False if there is none.
bool read_dump(std::string_view memory, const std::function<void(const Record&)>& take);

} // namespace bootfarm
