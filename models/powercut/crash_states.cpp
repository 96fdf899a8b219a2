#include "models/powercut/crash_states.hpp"

#include "models/statistics/random.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <unordered_map>

namespace bootfarm {
namespace {

/// The hash of the disks is the sum of these, so one sector can be changed without the others.
uint64_t hash_of_sector(uint64_t place, std::string_view bytes) {
  return Random(Random(place).next() ^ std::hash<std::string_view>()(bytes)).next();
}

} // namespace

CrashStates::CrashStates(const Recording& recording, const SectorSource& source)
    : recording_(&recording), first_safe_from_(recording.writes.size() + 1, Duration::max()) {
  read_slots(source);
  const auto& writes = recording.writes;
  for (size_t i = writes.size(); i-- > 0;)
    first_safe_from_[i] = std::min(first_safe_from_[i + 1], writes[i].safe_at);
  for (size_t i = 0; i < writes.size(); ++i)
    last_safe_until_.push_back(
        i < recording.first ? Duration::min()
                            : std::max(writes[i].safe_at, i > 0 ? last_safe_until_.back() : 0s));
}

void CrashStates::read_slots(const SectorSource& source) {
  constexpr uint64_t page_sectors = 16;
  constexpr uint64_t piece_sectors = 2048;
  struct Latest {
    uint64_t hash = 0;
    uint32_t slot = Slot::none;
  };
  std::unordered_map<uint64_t, std::array<Latest, page_sectors>> pages;
  for (const Recording::Write& write : recording_->writes) {
    uint64_t content = content_before_.back();
    for (uint64_t done = 0; done < write.sectors; done += piece_sectors) {
      const uint64_t count = std::min(piece_sectors, write.sectors - done);
      std::string data = write.data ? source.data(*write.data + done, count) : "";
      std::string base = source.base(write.disk, write.sector + done, count);
      data.resize(count * sector_bytes);
      base.resize(count * sector_bytes);
      for (uint64_t i = 0; i < count; ++i) {
        const uint64_t place = uint64_t{write.disk} << 48U | (write.sector + done + i);
        const auto hash_in = [&](std::string_view bytes) {
          return hash_of_sector(place, bytes.substr(i * sector_bytes, sector_bytes));
        };
        Latest& latest = pages[place / page_sectors].at(place % page_sectors);
        const Latest own{hash_in(data), static_cast<uint32_t>(slots_.size())};
        const bool is_first = latest.slot == Slot::none;
        if (!is_first)
          slots_[latest.slot].next = own.slot;
        slots_.push_back({own.hash - (is_first ? hash_in(base) : latest.hash), latest.slot});
        content += slots_.back().change;
        latest = own;
      }
    }
    first_slot_.push_back(slots_.size());
    content_before_.push_back(content);
  }
}

uint64_t CrashStates::writes_before(Duration time) const {
  const auto& writes = recording_->writes;
  return std::ranges::lower_bound(writes, time, {}, &Recording::Write::at) - writes.begin();
}

std::vector<uint64_t> CrashStates::pending_at(Duration time) const {
  const auto& writes = recording_->writes;
  std::vector<uint64_t> pending;
  for (uint64_t i = std::ranges::upper_bound(last_safe_until_, time) - last_safe_until_.begin();
       i < writes.size() && writes[i].at <= time; ++i)
    if (writes[i].safe_at > time)
      pending.push_back(i);
  return pending;
}

CrashState CrashStates::make(uint64_t writes, std::span<const uint64_t> lost,
                             uint64_t torn_at) const {
  CrashState state{.writes = writes, .torn_at = torn_at};
  Duration last_cut = first_safe_from_.at(torn_at > 0 ? writes - 1 : writes);
  for (const uint64_t write : lost) {
    state.lose(write);
    last_cut = std::min(last_cut, recording_->writes[write].safe_at);
  }
  for (size_t promise = 0; promise < recording_->promised.size(); ++promise)
    if (recording_->promised[promise] < last_cut)
      state.promises.push_back(promise);
  return state;
}

uint64_t CrashStates::content_of(const CrashState& state) const {
  const uint64_t end = first_slot_[state.writes];
  std::vector<CrashState::Range> missing;
  missing.reserve(state.lost.size() + 1);
  for (const auto& [from, to] : state.lost)
    missing.emplace_back(first_slot_[from], first_slot_[to]);
  if (state.torn_at > 0)
    missing.emplace_back(first_slot_[state.writes - 1] + state.torn_at, end);
  const CrashState gaps{.lost = std::move(missing)};

  uint64_t content = content_before_[state.writes];
  for (const auto& [from, to] : gaps.lost)
    for (uint64_t last = from; last < to; ++last)
      // A sector shows its last slot that is there, so the missing ones on top of that are undone.
      if (slots_[last].next >= end)
        for (uint64_t slot = last; slot != Slot::none && gaps.is_lost(slot);
             slot = slots_[slot].previous)
          content -= slots_[slot].change;
  return content;
}

std::vector<uint64_t> CrashStates::changed_sectors(uint64_t write) const {
  std::vector<uint64_t> changed;
  for (uint64_t slot = first_slot_[write]; slot < first_slot_[write + 1]; ++slot)
    if (slots_[slot].change != 0)
      changed.push_back(slot - first_slot_[write]);
  return changed;
}

bool CrashStates::is_rewritten(uint64_t write) const {
  return std::ranges::any_of(
      std::span(slots_).subspan(first_slot_[write], first_slot_[write + 1] - first_slot_[write]),
      [](const Slot& slot) { return slot.previous != Slot::none || slot.next != Slot::none; });
}

// Both of these take a state by its last write that is there, whole or in part. That gives each
// state once.

uint64_t CrashStates::count() const {
  std::priority_queue<Duration, std::vector<Duration>, std::greater<>> pending;
  double states = 1;
  for (const Recording::Write& write : std::span(recording_->writes).subspan(recording_->first)) {
    while (!pending.empty() && pending.top() <= write.at)
      pending.pop();
    states += std::ldexp(static_cast<double>(write.sectors - recording_->untorn_in(write)),
                         static_cast<int>(pending.size()));
    pending.push(write.safe_at);
  }
  return static_cast<uint64_t>(std::min(states, static_cast<double>(most_counted)));
}

void CrashStates::for_each(const std::function<void(CrashState)>& take) const {
  const auto& writes = recording_->writes;
  take(make(recording_->first));
  std::vector<uint64_t> pending;
  for (uint64_t last = recording_->first; last < writes.size(); pending.push_back(last++)) {
    std::erase_if(pending,
                  [&](uint64_t write) { return writes[write].safe_at <= writes[last].at; });
    for (uint64_t subset = 0; subset < uint64_t{1} << pending.size(); ++subset) {
      std::vector<uint64_t> lost;
      for (size_t bit = 0; bit < pending.size(); ++bit)
        if ((subset >> bit & 1U) != 0)
          lost.push_back(pending[bit]);
      for (uint64_t torn_at = 0; torn_at < writes[last].sectors; ++torn_at)
        if (recording_->may_tear(writes[last], torn_at))
          take(make(last + 1, lost, torn_at));
    }
  }
}

} // namespace bootfarm
