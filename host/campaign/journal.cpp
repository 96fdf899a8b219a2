#include "host/campaign/journal.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <cmath>
#include <msgpack.hpp>

#include "host/campaign/migration.hpp"

// Records are arrays, so a field may be added at the end and nowhere else.
namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {
  namespace adaptor {

  template <>
  struct convert<bootfarm::Duration> {
    const msgpack::object& operator()(const msgpack::object& from, bootfarm::Duration& to) const {
      to = bootfarm::Duration(from.as<int64_t>());
      if (to > bootfarm::limits::longest_record || to < -bootfarm::limits::longest_record)
        throw msgpack::type_error();
      return from;
    }
  };

  template <>
  struct pack<bootfarm::Duration> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& to, bootfarm::Duration from) const {
      return to.pack(from.count());
    }
  };

  template <>
  struct convert<bootfarm::FindingKind> {
    const msgpack::object& operator()(const msgpack::object& from,
                                      bootfarm::FindingKind& to) const {
      to = bootfarm::from_name<bootfarm::FindingKind>(
               from.type == type::STR ? from.as<std::string_view>()
                                      : bootfarm::findings_of_format_1.at(from.as<size_t>()))
               .value();
      return from;
    }
  };

  template <>
  struct pack<bootfarm::FindingKind> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& to, bootfarm::FindingKind from) const {
      return to.pack(name_of(from));
    }
  };

  } // namespace adaptor
}
} // namespace msgpack

MSGPACK_ADD_ENUM(bootfarm::Verdict)
MSGPACK_ADD_ENUM(bootfarm::ErrorCause)
MSGPACK_ADD_ENUM(bootfarm::FailureClass)

MSGPACK_ADD_ENUM(bootfarm::StopReason)
MSGPACK_ADD_ENUM(bootfarm::PropertyResult)
MSGPACK_ADD_ENUM(bootfarm::CheckResult)

namespace bootfarm {
namespace {

template <class Record, class Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

auto fields(Is<Finding> auto& finding) {
  return msgpack::type::make_define_array(finding.kind, finding.line, finding.signature,
                                          finding.excerpt);
}

auto fields(Is<FaultResult> auto& result) {
  return msgpack::type::make_define_array(result.fault, result.fired, result.at, result.reason);
}

auto fields(Is<StopRecord> auto& stop) {
  return msgpack::type::make_define_array(stop.reason, stop.at, stop.farm_cpu, stop.message,
                                          stop.furthest);
}

auto fields(Is<Fault> auto& fault) {
  return msgpack::type::make_define_array(fault.place, fault.stage, fault.delay, fault.path,
                                          fault.rate, fault.memory_bytes, fault.disk, fault.sector,
                                          fault.program, fault.start, fault.factor);
}

auto fields(Is<MachineChanges::BadDisk> auto& bad) {
  return msgpack::type::make_define_array(bad.disk, bad.sector);
}

auto fields(Is<CrashState> auto& state) {
  return msgpack::type::make_define_array(state.writes, state.lost, state.torn_at, state.promises);
}

auto fields(Is<CollectedFile> auto& file) {
  return msgpack::type::make_define_array(file.name, file.excerpt, file.is_cut);
}

auto fields(Is<RunSpec> auto& spec) {
  return msgpack::type::make_define_array(spec.seed, spec.faults, spec.changes.shim_orders,
                                          spec.changes.memory_bytes, spec.changes.bad_disks,
                                          spec.state, spec.cut_after, spec.changes.patches);
}

auto fields(Is<LaunchRecord> auto& launch) {
  return msgpack::type::make_define_array(launch.run, launch.at, launch.next_entry,
                                          launch.is_repeatable, launch.spec);
}

auto fields(Is<PulseRecord> auto& pulse) {
  return msgpack::type::make_define_array(pulse.at, pulse.next_entry);
}

auto fields(Is<Damage> auto& damage) {
  return msgpack::type::make_define_array(damage.verdicts);
}

constexpr size_t run_fields_of_format_1 = 31;

auto fields(Is<RunRecord> auto& record) {
  auto& outcome = record.outcome;
  return msgpack::type::make_define_array(
      record.run, record.seed, record.launched, record.ended, record.console.offset,
      record.console.size, outcome.verdict, outcome.failure_class, outcome.signature,
      outcome.excerpt, outcome.line, outcome.time, outcome.time_exact, outcome.observed,
      outcome.stage_times, outcome.late_by, outcome.host_lag, outcome.known, outcome.ended_by_known,
      outcome.had_output, outcome.findings, record.host.load, record.host.cpu_wait,
      record.host.suspended, record.host.child_cpu, record.faults, record.execution,
      outcome.properties, outcome.steering_delays, outcome.steering_done, outcome.steering_failures,
      outcome.error_cause, record.lasted, record.from_log, outcome.untimed_stages,
      outcome.later_classes, outcome.idle_reasons, outcome.result, outcome.skipped_stages,
      outcome.services_unchecked, outcome.boot, outcome.boot_lines, outcome.checks,
      outcome.collected, record.board, outcome.measures, outcome.failed_measures);
}

template <class Record>
concept Stored = requires(Record record) { fields(record); };

} // namespace
} // namespace bootfarm

namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {
  namespace adaptor {

  template <class Record>
  struct convert<Record, std::enable_if_t<bootfarm::Stored<Record>>> {
    const msgpack::object& operator()(const msgpack::object& from, Record& to) const {
      bootfarm::fields(to).msgpack_unpack(from);
      return from;
    }
  };

  template <class Record>
  struct pack<Record, std::enable_if_t<bootfarm::Stored<Record>>> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& to, const Record& from) const {
      bootfarm::fields(from).msgpack_pack(to);
      return to;
    }
  };

  /// A fault is its name, and then its options.
  template <>
  struct convert<bootfarm::Fault> {
    const msgpack::object& operator()(const msgpack::object& from, bootfarm::Fault& to) const {
      const auto [name, options] = from.as<std::pair<std::string_view, msgpack::object>>();
      to.type = bootfarm::find_fault_type(name);
      if (to.type == nullptr)
        throw msgpack::type_error();
      bootfarm::fields(to).msgpack_unpack(options);
      return from;
    }
  };

  template <>
  struct pack<bootfarm::Fault> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& to, const bootfarm::Fault& from) const {
      bootfarm::fields(from).msgpack_pack(to.pack_array(2).pack(from.type->name));
      return to;
    }
  };

  } // namespace adaptor
}
} // namespace msgpack

namespace bootfarm {
namespace {

// An array of two, a 32-bit integer, and a binary with a 32-bit length: always these 11 bytes.
constexpr size_t header_bytes = 11;
constexpr std::string_view frame_start = "\x92\xce";
constexpr char binary_tag = '\xc6';
constexpr size_t largest_payload = limits::mib;
// No entry with a failure is shorter: each field takes a byte, and a seed and a time take more.
constexpr size_t smallest_verdict_bytes = 64;

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

uint32_t big_endian_at(std::string_view bytes, size_t at) {
  uint32_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, at);
  return be32toh(value);
}

std::string big_endian(uint32_t value) {
  value = htobe32(value);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The length of the frame that `bytes` starts with, going by its header alone.
std::optional<size_t> frame_length(std::string_view bytes) {
  if (bytes.size() < header_bytes || !bytes.starts_with(frame_start) || bytes[6] != binary_tag ||
      big_endian_at(bytes, 7) > largest_payload)
    return std::nullopt;
  return header_bytes + big_endian_at(bytes, 7);
}

bool is_planned(uint64_t run, const Plan& plan) {
  return run >= 1 && plan.shard.has(run) && run <= plan.runs.value_or(limits::runs);
}

bool fits(const RunRecord& record, const Manifest& manifest) {
  const Outcome& outcome = record.outcome;
  const auto named = []<class Enum>(Enum value) {
    return static_cast<size_t>(value) < names<Enum>.size();
  };
  const size_t stages = manifest.stages.size();
  return is_planned(record.run, manifest.plan) && named(outcome.verdict) &&
         named(outcome.error_cause) && std::ranges::all_of(outcome.later_classes, named) &&
         std::ranges::all_of(
             record.faults,
             [&](const FaultResult& result) { return result.fault < manifest.faults.size(); }) &&
         named(outcome.failure_class) && outcome.properties.size() <= manifest.properties.size() &&
         std::ranges::all_of(outcome.properties, named) &&
         outcome.checks.size() <= manifest.checks.size() &&
         std::ranges::all_of(outcome.checks, named) &&
         outcome.measures.size() <= manifest.measures.size() &&
         std::ranges::all_of(outcome.measures,
                             [](auto value) { return std::isfinite(value.value_or(0)); }) &&
         std::ranges::all_of(outcome.failed_measures,
                             [&](size_t place) { return place < manifest.measures.size(); }) &&
         (outcome.verdict == Verdict::pass ? outcome.stage_times.size() == stages
                                           : outcome.stage_times.size() <= stages) &&
         std::ranges::all_of(outcome.known,
                             [&](size_t bug) { return bug < manifest.gate.known.size(); });
}

std::optional<JournalEntry> decode(std::string_view payload, const Manifest& manifest,
                                   msgpack::zone& zone) try {
  zone.clear();
  const size_t size = payload.size();
  const msgpack::unpack_limit limit(size, size, size, size, size, 8);
  const auto [type, body] = msgpack::unpack(zone, payload.data(), size, nullptr, nullptr, limit)
                                .as<std::pair<size_t, msgpack::object>>();
  if (type == 1)
    return body.as<StopRecord>();
  if (type == 2) {
    const auto launch = body.as<LaunchRecord>();
    return is_planned(launch.run, manifest.plan) ? std::optional<JournalEntry>(launch)
                                                 : std::nullopt;
  }
  if (type == 3)
    return body.as<PulseRecord>();
  auto record = body.as<RunRecord>();
  if (type != 0 || !fits(record, manifest))
    return std::nullopt;
  record.outcome.reached_last_stage =
      !manifest.stages.empty() && record.outcome.stage_times.size() == manifest.stages.size();
  if (body.via.array.size <= run_fields_of_format_1)
    migrate_from_format_1(record, manifest.gate);
  return record;
} catch (const std::exception&) {
  return std::nullopt;
}

/// A view of a file that always holds a whole frame, if the file does.
class Window {
public:
  Window(const fs::path& file, uint64_t start)
      : file_(open_input(file)), size_(fs::file_size(file)), start_(start) {}

  std::string_view from(uint64_t offset) {
    const uint64_t end = start_ + bytes_.size();
    if (end < size_ && end < offset + header_bytes + largest_payload) {
      start_ = offset;
      bytes_ = read_at(file_, offset, std::min<uint64_t>(4 * largest_payload, size_ - offset));
    }
    return std::string_view(bytes_).substr(offset - start_);
  }

private:
  Fd file_;
  /// As it was at first, since a live campaign's grows.
  uint64_t size_;
  uint64_t start_;
  std::string bytes_;
};

} // namespace

std::string encode_entry(const JournalEntry& entry) {
  msgpack::sbuffer buffer(512);
  msgpack::packer packer(buffer);
  packer.pack_array(2).pack(entry.index());
  std::visit([&](const auto& record) { packer.pack(record); }, entry);
  const std::string_view payload(buffer.data(), buffer.size());
  return fmt::format("{}{}{}{}{}", frame_start, big_endian(checksum(payload)), binary_tag,
                     big_endian(static_cast<uint32_t>(payload.size())), payload);
}

JournalScan read_journal(const fs::path& file, const Manifest& manifest,
                         const std::function<void(const JournalEntry&)>& take, uint64_t from) {
  JournalScan scan{from};
  Window window(file, from);
  msgpack::zone zone;
  const auto note_damage = [&](uint64_t end) {
    take(Damage{std::max<uint64_t>((end - scan.sound_bytes) / smallest_verdict_bytes, 1)});
    if (scan.damage.size() < 20)
      scan.damage.push_back(
          fmt::format("{} is damaged from byte {} to byte {}; the runs that were recorded there "
                      "count against an accept",
                      file.string(), scan.sound_bytes, end));
  };
  uint64_t offset = from;
  bool torn = false;
  for (auto bytes = window.from(offset); !bytes.empty(); bytes = window.from(offset)) {
    const auto length = frame_length(bytes);
    const bool whole = length && *length <= bytes.size();
    const auto payload =
        whole ? bytes.substr(header_bytes, *length - header_bytes) : std::string_view();
    const auto entry = whole && checksum(payload) == big_endian_at(bytes, 2)
                           ? decode(payload, manifest, zone)
                           : std::nullopt;
    if (!entry) {
      // A kill leaves the start of a frame, and a power cut may leave zeros.
      // A frame whose checksum holds for what is there has lost only its length.
      if (offset == scan.sound_bytes)
        torn =
            bytes.size() < header_bytes ||
            (length && !whole && checksum(bytes.substr(header_bytes)) != big_endian_at(bytes, 2)) ||
            bytes.find_first_not_of('\0') == std::string_view::npos;
      offset += std::min(bytes.find(frame_start.front(), 1), bytes.size());
      continue;
    }
    if (offset != scan.sound_bytes)
      note_damage(offset);
    take(*entry);
    scan.sound_bytes = offset += *length;
  }
  if (offset != scan.sound_bytes && !torn)
    note_damage(offset);
  return scan;
}

} // namespace bootfarm
