#include "parsers/qemu/monitor_answers.hpp"

#include "models/errors.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

uint64_t from_hex(std::string_view digits) {
  return std::stoull(std::string(digits), nullptr, 16);
}

} // namespace

std::string read_cpu_places(std::string_view answer, const Symbols& symbols) {
  static const Pattern counter(R"((?:\bPC=|\bR15=|\b[RE]IP=|\bpc +)([0-9a-f]{8,16})\b)");
  std::string places;
  for (unsigned cpu = 0; cpu < 16; ++cpu) {
    const auto found = counter.groups(answer);
    if (found.empty())
      break;
    places += fmt::format("CPU {} was at {}\n", cpu, symbols.name(from_hex(found[1])));
    answer.remove_prefix(static_cast<size_t>(found[0].end() - answer.begin()));
  }
  return places;
}

std::optional<Duration> read_machine_time(std::string_view answer) {
  static const Pattern word(R"(^[0-9a-f]+: 0x([0-9a-f]{8}|[0-7][0-9a-f]{15})\s*$)");
  if (const auto found = word.groups(answer); !found.empty())
    return std::min<uint64_t>(from_hex(found[1]), 1ULL << 55U) *
           (found[1].size() == 8 ? Duration(1s) : 100ns);
  std::optional<Duration> time;
  for (const auto& [field, unit] :
       {std::pair<const char*, Duration>{"mday", 24h}, {"hour", 1h}, {"min", 1min}, {"sec", 1s}})
    if (const auto found = Pattern(fmt::format(R"("tm_{}": (\d\d?))", field)).groups(answer);
        !found.empty())
      time = time.value_or(0s) + parse_integer(found[1]).value_or(0) * unit;
  return time;
}

std::string read_forwarded_port(std::string_view table, uint16_t guest_port) {
  const auto row =
      Pattern(
          fmt::format(R"(TCP\[HOST_FORWARD\] +\d+ +127\.0\.0\.1 +(\d+) +\S+ +{}\b)", guest_port))
          .groups(table);
  if (row.empty())
    throw HostError(fmt::format("QEMU has not forwarded the guest's port {}", guest_port));
  return std::string(row[1]);
}

} // namespace bootfarm
