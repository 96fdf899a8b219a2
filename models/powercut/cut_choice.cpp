#include "models/powercut/cut_choice.hpp"

#include "models/statistics/random.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace bootfarm {
namespace {

// So many states take a fraction of a second to list.
constexpr uint64_t most_listed = 300'000;
// Writes that follow each other for this long, with no flush between, are an image or a large file.
constexpr uint64_t bulk_sectors = 2048;
// Writes that lie closer than this are taken for one structure, such as a journal.
constexpr uint64_t region_gap_sectors = 64;
// A mix loses only some of the last writes, so that its description stays short.
constexpr size_t most_mixed_writes = 64;

/// A state that is worth a boot, before it is made.
struct Candidate {
  CutKind kind{};
  /// For `flush` and `promise` the number of writes, and else the write that it is about.
  uint64_t write = 0;
  /// Where the write is torn, or which promise.
  uint64_t detail = 0;
  /// The lower goes first.
  double turn = 0;
};

/// Candidates that take turns with those of other queues. One that costs more gets fewer boots.
struct CandidateQueue {
  double cost = 1;
  /// By kind and place. These take turns too, so a boot record gets as many boots as a journal.
  std::map<std::pair<CutKind, uint64_t>, std::vector<Candidate>> buckets;
  std::vector<Candidate> line;
  double spent = 0;
};

template <class Item>
void shuffle_items(std::vector<Item>& items, Random& random) {
  for (size_t i = items.size(); i > 1; --i)
    std::swap(items[i - 1], items[random.below(i)]);
}

std::vector<bool> bulk_writes(const Recording& recording) {
  const auto& writes = recording.writes;
  // Requests overtake each other, so a run is found by place within the span of one flush.
  std::vector<uint64_t> order(writes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto span_of = [&](uint64_t i) {
    return std::pair(writes[i].disk,
                     recording.disks[writes[i].disk].has_cache ? writes[i].safe_at : Duration{});
  };
  std::ranges::sort(order, {}, [&](uint64_t i) { return std::pair(span_of(i), writes[i].sector); });
  std::vector<bool> is_bulk(writes.size());
  for (size_t from = 0, to = 0; from < order.size(); from = to) {
    const uint64_t start = writes[order[from]].sector;
    uint64_t end = start;
    for (; to < order.size() && span_of(order[to]) == span_of(order[from]) &&
           writes[order[to]].sector == end;
         ++to)
      end += writes[order[to]].sectors;
    for (size_t i = from; i < to; ++i)
      is_bulk[order[i]] = end - start >= bulk_sectors;
  }
  return is_bulk;
}

/// For each small write, a number that it shares with those near it.
std::vector<uint64_t> regions_of(const Recording& recording, const std::vector<bool>& is_bulk) {
  const auto& writes = recording.writes;
  std::vector<uint64_t> order;
  for (uint64_t i = recording.first; i < writes.size(); ++i)
    if (!is_bulk[i])
      order.push_back(i);
  std::ranges::sort(order, {},
                    [&](uint64_t i) { return std::pair(writes[i].disk, writes[i].sector); });
  std::vector<uint64_t> regions(writes.size());
  uint64_t region = 0;
  std::pair<size_t, uint64_t> reach;
  for (const uint64_t i : order) {
    const Recording::Write& write = writes[i];
    regions[i] = region += std::pair(write.disk, write.sector) >= reach ? 1 : 0;
    reach = std::max(reach, {write.disk, write.sector + write.sectors + region_gap_sectors});
  }
  return regions;
}

class CutChooser {
public:
  CutChooser(const CrashStates& states, uint64_t most, uint64_t seed)
      : states_(&states), most_(most), random_(seed) {
    choice_.coverage.resize(static_cast<size_t>(CutKind::other));
  }

  CutChoice choose() {
    list_states();
    list_candidates();
    // The disks with no write and with all of them tell a bad profile from a bad cut.
    for (const uint64_t writes : {recording_->first, uint64_t{recording_->writes.size()}})
      take(CutKind::flush, states_->make(writes));
    take_in_turns();
    // Whatever is left, so that a list that fits is booted whole.
    std::vector<size_t> rest(listed_.size());
    std::iota(rest.begin(), rest.end(), 0);
    shuffle_items(rest, random_);
    for (size_t i = 0; i < rest.size() && !is_full(); ++i)
      take(CutKind::other, listed_[rest[i]]);
    for (size_t tries = 0; !choice_.is_counted && !is_full() && tries < 10 * most_; ++tries)
      take(CutKind::other, mix());
    return std::move(choice_);
  }

private:
  using QueueKey = std::pair<size_t, uint64_t>;
  static constexpr QueueKey promises{SIZE_MAX, 0};
  static constexpr QueueKey flushes{SIZE_MAX, 1};
  static constexpr QueueKey bulk{SIZE_MAX, 2};

  bool is_full() const { return choice_.cuts.size() == most_; }

  /// Of equal states, the one that stands for them is held to the most promises.
  static bool is_better(const CrashState& state, const CrashState& than) {
    const auto rank = [](const CrashState& one) {
      return std::tuple(SIZE_MAX - one.promises.size(), one.lost_count(), one.torn_at > 0);
    };
    return rank(state) < rank(than);
  }

  void list_states() {
    choice_.states = states_->count();
    choice_.is_counted = choice_.states <= most_listed;
    if (!choice_.is_counted)
      return;
    states_->for_each([&](CrashState state) {
      const auto [entry, is_new] = listed_at_.emplace(states_->content_of(state), listed_.size());
      if (is_new)
        listed_.push_back(std::move(state));
      else if (is_better(state, listed_[entry->second]))
        listed_[entry->second] = std::move(state);
    });
    choice_.states = listed_.size();
  }

  void add(QueueKey queue, uint64_t bucket, Candidate candidate) {
    ++choice_.coverage[static_cast<size_t>(candidate.kind)].all;
    queues_[queue].buckets[{candidate.kind, bucket}].push_back(candidate);
  }

  /// Each partition has a queue of its own, and so has each gap between two.
  QueueKey area_of(const Recording::Write& write) const {
    const auto& boundaries = recording_->disks[write.disk].boundaries;
    return {write.disk, std::ranges::upper_bound(boundaries, write.sector) - boundaries.begin()};
  }

  void list_candidates() {
    const auto& writes = recording_->writes;
    const auto is_bulk = bulk_writes(*recording_);
    const auto regions = regions_of(*recording_, is_bulk);
    for (uint64_t i = recording_->first; i < writes.size(); ++i) {
      const auto changed = states_->changed_sectors(i);
      if (changed.empty())
        continue;
      if (is_bulk[i]) {
        add(bulk, area_of(writes[i]).second, {CutKind::bulk, i});
        continue;
      }
      const auto add_own = [&](CutKind kind, uint64_t detail = 0) {
        if (recording_->may_tear(writes[i], detail))
          add(area_of(writes[i]), regions[i], {kind, i, detail});
      };
      add_own(CutKind::small_write);
      if (i + 1 < writes.size() && writes[i + 1].at < writes[i].safe_at)
        add_own(CutKind::lost_write);
      if (i > recording_->first && writes[i].at < writes[i - 1].safe_at)
        add_own(CutKind::overtaking_write);
      if (changed.size() > 1)
        add_own(CutKind::torn_write, changed[1]);
      if (changed.size() > 2)
        add_own(CutKind::torn_write, changed.back());
    }
    uint64_t before = recording_->first;
    for (const Recording::Flush& flush : recording_->flushes)
      if (const uint64_t made = states_->writes_before(flush.at); made > before)
        add(flushes, regions[made - 1], {CutKind::flush, before = made});
    for (size_t promise = 0; promise < recording_->promised.size(); ++promise)
      for (const uint64_t lost : {uint64_t{0}, uint64_t{1}})
        add(promises, promise, {CutKind::promise, lost, promise});
    queues_[promises].cost = 0;
    queues_[bulk].cost = 6;
    for (auto& [key, queue] : queues_)
      line_up(queue);
  }

  void line_up(CandidateQueue& queue) {
    for (auto& [key, bucket] : queue.buckets) {
      shuffle_items(bucket, random_);
      // What is written once is mostly a new file's data, which nothing points to yet.
      const bool is_fresh =
          key.first > CutKind::flush && key.first < CutKind::bulk &&
          std::ranges::none_of(
              bucket, [&](const Candidate& one) { return states_->is_rewritten(one.write); });
      double turn = random_.uniform();
      for (Candidate& candidate : bucket) {
        candidate.turn = turn++ * (is_fresh ? 3 : 1);
        queue.line.push_back(candidate);
      }
    }
    queue.buckets.clear();
    std::ranges::stable_sort(queue.line, std::greater(), &Candidate::turn);
  }

  CrashState state_of(const Candidate& candidate) const {
    const uint64_t write = candidate.write;
    switch (candidate.kind) {
      case CutKind::promise: {
        // The cut comes as soon as the promise is made, with all that is pending kept, or lost.
        const Duration made = recording_->promised[candidate.detail];
        const auto pending = states_->pending_at(made);
        return states_->make(std::max(states_->writes_before(made + 1ns), recording_->first),
                             std::span(pending).first(write == 0 ? 0 : pending.size()));
      }
      case CutKind::flush:
        return states_->make(write);
      case CutKind::lost_write:
        return states_->make(states_->writes_before(recording_->writes[write].safe_at),
                             {&write, 1});
      case CutKind::overtaking_write: {
        auto pending = states_->pending_at(recording_->writes[write].at);
        std::erase(pending, write);
        return states_->make(write + 1, pending);
      }
      default:
        return states_->make(write + 1, {}, candidate.detail);
    }
  }

  /// A random moment, with each pending write lost at a chance that is itself random.
  CrashState mix() {
    const auto& writes = recording_->writes;
    const uint64_t last = recording_->first + random_.below(writes.size() - recording_->first);
    auto lost = states_->pending_at(writes[last].at);
    lost.erase(lost.begin(),
               lost.end() - static_cast<ptrdiff_t>(std::min(lost.size(), most_mixed_writes)));
    const double chance = random_.uniform();
    std::erase_if(lost,
                  [&](uint64_t write) { return write == last || random_.uniform() > chance; });
    const uint64_t torn_at = random_.below(4) == 0 ? random_.below(writes[last].sectors) : 0;
    return states_->make(last + 1, lost, recording_->may_tear(writes[last], torn_at) ? torn_at : 0);
  }

  void take_in_turns() {
    constexpr uint64_t cuts_per_mix = 12;
    while (!is_full()) {
      CandidateQueue* next = nullptr;
      for (auto& [key, queue] : queues_)
        if (!queue.line.empty() && (next == nullptr || queue.spent < next->spent))
          next = &queue;
      if (next == nullptr)
        return;
      const Candidate candidate = next->line.back();
      next->line.pop_back();
      ++choice_.coverage[static_cast<size_t>(candidate.kind)].covered;
      if (!take(candidate.kind, state_of(candidate)))
        continue;
      next->spent += next->cost;
      if (choice_.cuts.size() % cuts_per_mix == 0)
        take(CutKind::other, mix());
    }
  }

  /// False if it is equal to one that is taken already, or there is no more room.
  bool take(CutKind kind, CrashState state) {
    const uint64_t content = states_->content_of(state);
    if (choice_.is_counted && is_better(listed_[listed_at_.at(content)], state))
      state = listed_[listed_at_.at(content)];
    const auto taken = taken_.find(content);
    const Duration at = time_of(*recording_, state);
    if (taken != taken_.end() && is_better(state, choice_.cuts[taken->second].state))
      choice_.cuts[taken->second] = {choice_.cuts[taken->second].kind, at, state};
    if (taken != taken_.end() || is_full())
      return false;
    taken_.emplace(content, choice_.cuts.size());
    choice_.cuts.push_back({kind, at, std::move(state)});
    return true;
  }

  const CrashStates* states_;
  const Recording* recording_ = &states_->recording();
  uint64_t most_;
  Random random_;
  CutChoice choice_;
  std::map<QueueKey, CandidateQueue> queues_;
  /// The distinct states, if they are few enough to be listed.
  std::vector<CrashState> listed_;
  /// By content, a state's place there, and its place among the cuts.
  std::unordered_map<uint64_t, size_t> listed_at_;
  std::unordered_map<uint64_t, size_t> taken_;
};

} // namespace

CutChoice choose_cuts(const CrashStates& states, uint64_t most, uint64_t seed) {
  return CutChooser(states, most, seed).choose();
}

CutChoice choose_moments(Duration length, uint64_t count, uint64_t seed) {
  Random random(seed);
  CutChoice choice;
  for (uint64_t i = 0; i < count; ++i) {
    const double share = (static_cast<double>(i) + random.uniform()) / static_cast<double>(count);
    choice.cuts.push_back({.at = from_seconds(to_seconds(length) * share)});
  }
  // A campaign that is stopped early is then still spread over the whole length.
  shuffle_items(choice.cuts, random);
  return choice;
}

Duration time_of(const Recording& recording, const CrashState& state) {
  return state.writes > recording.first ? recording.writes[state.writes - 1].at - recording.begin
                                        : Duration{};
}

} // namespace bootfarm
