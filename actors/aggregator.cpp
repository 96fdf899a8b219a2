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
        [this](const Activity& activity) { figures_.at(activity.lane).active = activity.runs; },
        [this](AskFigures /*ask*/) { return figures_; },
    };
  }

private:
  Counted count(const Receipt& receipt) {
    Counted counted{receipt.submitted, receipt.spoilt, {}, receipt.error};
    for (const auto& [lane, record] : receipt.durable) {
      LiveFigures& figures = figures_.at(lane);
      const bool was_decided = figures.tally.decided();
      figures.add(record);
      if (figures.tally.decided() && !was_decided)
        counted.decided.push_back(lane);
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
