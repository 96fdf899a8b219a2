#include "parsers/console/wire.hpp"

#include <charconv>
#include <cstring>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr size_t longest_name = 64;

Record gap_at(uint64_t line, std::string why) {
  return {.kind = Record::Kind::gap, .line = line, .text = std::move(why)};
}

} // namespace

std::optional<WireDecoder::Entry> WireDecoder::parse(std::string_view line) {
  Entry entry{};
  uint32_t checksum = 0;
  const char* at = line.data() + trace_prefix.size() - 1;
  for (size_t i = 0; i <= entry.size(); ++i) {
    if (at == line.end() || *at != ' ')
      return std::nullopt;
    const auto [end, error] =
        std::from_chars(at + 1, line.end(), i < entry.size() ? entry[i] : checksum, 16);
    if (error != std::errc{})
      return std::nullopt;
    at = end;
  }
  const bool is_sound = trim({at, line.end()}).empty() && checksum == wire_checksum(entry);
  return is_sound ? std::optional(entry) : std::nullopt;
}

std::optional<size_t> find_trace_line(std::string_view line) {
  constexpr size_t longest = 64;
  const size_t start = line.find(trace_prefix, line.size() - std::min(line.size(), longest));
  return start != std::string_view::npos && WireDecoder::parse(line.substr(start))
             ? std::optional(start)
             : std::nullopt;
}

std::optional<Record> WireDecoder::read_line(std::string_view line, uint64_t number) {
  const auto entry = parse(line);
  return entry ? read(*entry, number) : gap_at(number, "a line of the trace is damaged");
}

std::optional<Record> WireDecoder::read(const Entry& entry, uint64_t line) {
  const auto [number, counter, kind, id, value] = entry;
  if (kind > static_cast<uint32_t>(Record::Kind::acknowledge))
    return gap_at(line, "the trace has a kind of event that is unknown here; use a later bootfarm");
  Record record{.kind = static_cast<Record::Kind>(kind), .id = id, .value = value, .line = line};
  const uint32_t missing = (number - std::exchange(next_, number + 1)) & 0xffffU;
  if (record.kind == Record::Kind::start) {
    rate_ = id;
    ticks_ = 0;
    counter_ = counter;
    return record;
  }
  if (rate_ == 0)
    return gap_at(line, "the start of the trace is missing");
  if (missing != 0)
    return gap_at(line, fmt::format("lines of the trace are missing, {} before this one", missing));
  // A counter that is read in two parts may seem to step back, by a tick of 10 ms at most.
  const auto step = static_cast<int32_t>(counter - counter_);
  record.ran_backwards = -int64_t{step} > rate_ / 100;
  if (step > 0) {
    ticks_ += step;
    counter_ = counter;
  }
  constexpr uint64_t second = 1'000'000'000;
  record.time = Duration(std::min<uint64_t>(ticks_ / rate_, second) * second +
                         ticks_ % rate_ * second / rate_);
  if (record.kind == Record::Kind::mark)
    record.value = static_cast<int32_t>(value);
  if (record.kind == Record::Kind::name)
    return add_to_name(std::move(record));
  if (record.kind == Record::Kind::create)
    record.text = valid_utf8(std::exchange(name_, {}));
  return record;
}

/// Four bytes a piece, up to a zero. A task's name comes before its creation, and with no id.
std::optional<Record> WireDecoder::add_to_name(Record record) {
  for (int shift = 0; shift < 32; shift += 8) {
    const auto byte = static_cast<char>(record.value >> shift);
    if (byte == 0 && record.id != 0) {
      record.value = 0;
      record.text = valid_utf8(std::exchange(name_, {}));
      return record;
    }
    if (byte != 0 && name_.size() < longest_name)
      name_ += byte;
  }
  return std::nullopt;
}

bool read_dump(std::string_view memory, const std::function<void(const Record&)>& take) {
  constexpr std::string_view magic = "bootfarm trace 1";
  constexpr size_t header_bytes = 40;
  constexpr size_t entry_bytes = 16;
  const auto word = [&](size_t offset) {
    uint32_t value = 0;
    if (offset + sizeof value > memory.size())
      throw InputError("the dump ends inside the trace buffer; dump all of bootfarm_trace");
    std::memcpy(&value, memory.data() + offset, sizeof value);
    return le32toh(value);
  };
  // The firmware's code has the same words, but not the size and its complement after them.
  for (size_t from = 0; from == 0 || word(16) == 0 || word(16) != ~word(32); from = 1) {
    const size_t start = memory.find(magic, from);
    if (start == std::string_view::npos)
      return false;
    memory.remove_prefix(start);
  }
  const uint32_t size = word(16);
  const uint32_t written = word(20);
  const uint32_t lost = word(28);
  WireDecoder decoder;
  for (uint32_t number = written - std::min(written, size); number != written; ++number) {
    const size_t at = header_bytes + size_t{number % size} * entry_bytes;
    if (const auto record = decoder.read(
            {number, word(at), word(at + 4), word(at + 8), word(at + 12)}, number + 1ULL))
      take(*record);
  }
  if (lost > 0)
    take({.kind = Record::Kind::lost, .value = lost, .line = written + 1ULL});
  return true;
}

} // namespace bootfarm
