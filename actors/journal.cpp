#include <caf/all.hpp>

#include "actors/protocol.hpp"

namespace bootfarm {
namespace {

/// Keeps one batch on its way to disk, and gathers the next meanwhile, so that runs share a sync.
class Journal : public JournalActor::base {
public:
  Journal(caf::actor_config& config, Store* store, AggregatorActor aggregator,
          SupervisorActor supervisor)
      : JournalActor::base(config),
        store_(store),
        aggregator_(std::move(aggregator)),
        supervisor_(std::move(supervisor)) {}

  const char* name() const override { return "journal"; }

  behavior_type make_behavior() override {
    return {
        [this](std::vector<Submission>& submissions) {
          std::ranges::move(submissions, std::back_inserter(waiting_));
          commit();
        },
        [this](Receipt& receipt) {
          committing_ = false;
          caf::send_as(supervisor_, aggregator_, std::move(receipt));
          commit();
        },
    };
  }

  void on_exit() override { supervisor_ = nullptr; }

private:
  void commit() {
    if (waiting_.empty() || std::exchange(committing_, true))
      return;
    store_->commit(std::exchange(waiting_, {}),
                   [self = caf::actor_cast<JournalActor>(this)](Receipt receipt) {
                     caf::anon_send(self, std::move(receipt));
                   });
  }

  Store* store_;
  AggregatorActor aggregator_;
  SupervisorActor supervisor_;
  std::vector<Submission> waiting_;
  bool committing_ = false;
};

} // namespace

JournalActor spawn_journal(caf::actor_system& system, Store& store, AggregatorActor aggregator,
                           SupervisorActor supervisor) {
  return system.spawn<Journal>(&store, std::move(aggregator), std::move(supervisor));
}

} // namespace bootfarm
