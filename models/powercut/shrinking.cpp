#include "models/powercut/shrinking.hpp"

#include "models/limits.hpp"

#include <algorithm>

namespace bootfarm {
namespace {

class Shrinker {
public:
  using Boot = std::function<std::vector<ShrinkResult>(const std::vector<CrashState>&)>;

  Shrinker(const CrashStates& states, const CrashState& failed, const Boot& boot)
      : states_(&states), boot_(&boot), best_{failed} {}

  Shrunk shrink(const std::set<uint64_t>& passed) {
    const CrashState failed = best_.state;
    std::vector<CrashState> simpler{states_->make(failed.writes)};
    if (failed.torn_at > 0) {
      simpler.push_back(states_->make(failed.writes - 1));
      simpler.push_back(states_->make(failed.writes, {}, failed.torn_at));
      simpler.push_back(states_->make(failed.writes, lost()));
    }
    if (!is_plain())
      adopt_first(simpler);
    restore_writes();
    if (is_plain())
      find_window(passed);
    return best_;
  }

private:
  bool is_plain() const { return best_.state.lost.empty() && best_.state.torn_at == 0; }

  std::vector<uint64_t> lost() const {
    std::vector<uint64_t> writes;
    for (const auto& [from, to] : best_.state.lost)
      for (uint64_t write = from; write < to; ++write)
        writes.push_back(write);
    return writes;
  }

  /// Empty once the boots are used up.
  std::vector<ShrinkResult> boot(const std::vector<CrashState>& some) {
    boots_ += some.size();
    best_.is_smallest = best_.is_smallest && boots_ <= limits::boots_to_shrink;
    return best_.is_smallest ? (*boot_)(some) : std::vector<ShrinkResult>{};
  }

  bool adopt_first(const std::vector<CrashState>& some) {
    const auto results = boot(some);
    const auto found = std::ranges::find(results, ShrinkResult::failed_alike);
    if (found != results.end())
      best_.state = some[found - results.begin()];
    return found != results.end();
  }

  /// Delta debugging: of the lost writes, it keeps only one part lost, or all but one part.
  void restore_writes() {
    for (size_t parts = 2; best_.state.lost_count() > 1 && best_.is_smallest;) {
      const auto writes = lost();
      parts = std::min(parts, writes.size());
      std::vector<CrashState> alone;
      std::vector<CrashState> without;
      for (size_t part = 0; part < parts; ++part) {
        const auto from = writes.begin() + static_cast<ptrdiff_t>(writes.size() * part / parts);
        const auto to = writes.begin() + static_cast<ptrdiff_t>(writes.size() * (part + 1) / parts);
        std::vector rest(writes.begin(), from);
        rest.insert(rest.end(), to, writes.end());
        alone.push_back(states_->make(best_.state.writes, {from, to}, best_.state.torn_at));
        without.push_back(states_->make(best_.state.writes, rest, best_.state.torn_at));
      }
      if (adopt_first(alone))
        parts = 2;
      else if (parts > 2 && adopt_first(without))
        --parts;
      else if (parts == writes.size())
        return;
      else
        parts *= 2;
    }
  }

  /// The fewest writes from `low` to `high` that give `wanted`, as `high` is known to do.
  uint64_t first_with(ShrinkResult wanted, uint64_t low, uint64_t high) {
    while (low < high && best_.is_smallest) {
      std::vector<CrashState> points{states_->make(low + (high - low) / 3)};
      if (high - low > 1)
        points.push_back(states_->make(low + (high - low) * 2 / 3));
      const auto results = boot(points);
      for (size_t i = 0; i < results.size() && points[i].writes < high; ++i)
        if (results[i] == wanted)
          high = points[i].writes;
        else
          low = points[i].writes + 1;
    }
    return high;
  }

  void find_window(const std::set<uint64_t>& passed) {
    const Recording& recording = states_->recording();
    const uint64_t failed = best_.state.writes;
    const auto after = passed.upper_bound(failed);
    const auto before = passed.lower_bound(failed);
    const uint64_t low = before == passed.begin() ? recording.first : *std::prev(before) + 1;
    best_.state = states_->make(first_with(ShrinkResult::failed_alike, low, failed));
    const uint64_t end = after != passed.end() ? *after : recording.writes.size();
    if (after != passed.end() ||
        (end > failed && boot({states_->make(end)}) == std::vector{ShrinkResult::passed}))
      best_.mended_at = first_with(ShrinkResult::passed, failed + 1, end);
  }

  const CrashStates* states_;
  const Boot* boot_;
  Shrunk best_;
  size_t boots_ = 0;
};

} // namespace

Shrunk shrink(
    const CrashStates& states, const CrashState& failed, const std::set<uint64_t>& passed,
    const std::function<std::vector<ShrinkResult>(const std::vector<CrashState>&)>& boot) {
  return Shrinker(states, failed, boot).shrink(passed);
}

} // namespace bootfarm
