#include <caf/all.hpp>

#include "actors/protocol.hpp"

namespace bootfarm {
namespace {

/// Keeps the live figures. It counts only what is on disk, so they never run ahead of a report.
class Aggregator : public AggregatorActor::base {
public:
  Aggregator(caf::actor_config& config, std::vector<LiveFigures> figures)
      : AggregatorActor::base(config), figures_(std::move(figures)) {}

  const char* name() const override { return "aggregator"; }

  behavior_type make_behavior() override {
    return {
        [this](const Receipt& receipt) { return count(receipt); },
        [this](const Activity& activity) { figures_.at(activity.campaign).active = activity.runs; },
        [this](AskFigures /*ask*/) { return figures_; },
    };
  }

private:
  Counted count(const Receipt& receipt) {
    Counted counted{.submissions = receipt.submitted,
                    .runs = receipt.runs,
                    .to_retry = receipt.to_retry,
                    .errors = receipt.errors};
    for (const auto& [attempt, entry] : receipt.durable) {
      LiveFigures& figures = figures_.at(attempt.campaign);
      figures.add(entry);
      const auto* record = std::get_if<RunRecord>(&entry);
      if (record == nullptr)
        continue;
      counted.decided[attempt.campaign] = figures.tally.decided();
      // The supervisor has seen to the other errors itself.
      if (!figures.tally.has(record->run) && (record->outcome.verdict != Verdict::error ||
                                              record->outcome.error_cause == ErrorCause::stopped))
        counted.to_repeat.push_back(attempt);
    }
    return counted;
  }

  std::vector<LiveFigures> figures_;
};

} // namespace

AggregatorActor spawn_aggregator(caf::actor_system& system, std::vector<LiveFigures> figures) {
  return system.spawn<Aggregator>(std::move(figures));
}

} // namespace bootfarm
