#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "parsers/console/console_parser.hpp"

namespace bootfarm {
namespace {

class Parser : public ParserActor::base {
public:
  Parser(caf::actor_config& config, Rules rules, MonitorActor monitor, RunTerms terms,
         InjectorActor injector)
      : ParserActor::base(config),
        rules_(std::move(rules)),
        parser_(*rules_, true, std::move(terms)),
        monitor_(std::move(monitor)),
        injector_(std::move(injector)) {}

  const char* name() const override { return "parser"; }

  behavior_type make_behavior() override {
    return {[this](const Chunk& chunk) { parse(chunk); }};
  }

  void on_exit() override {
    monitor_ = nullptr;
    injector_ = nullptr;
  }

private:
  void parse(const Chunk& chunk) {
    using namespace event;
    Parsed parsed = parser_.parse(chunk.items);
    if (injector_) {
      Events state;
      std::ranges::copy_if(parsed.events, std::back_inserter(state),
                           is_any<StageReached, CheckEnded, Proof, End>);
      // The injector keeps the stream's own time, even while the parser holds a line back.
      state.push_back({{parsed.now}, 0, Tick{}});
      send(injector_, std::move(state));
    }
    std::erase_if(parsed.events, is_any<Proof>);
    send(monitor_, ParsedChunk{std::move(parsed), chunk.credit});
  }

  Rules rules_;
  ConsoleParser parser_;
  MonitorActor monitor_;
  InjectorActor injector_;
};

} // namespace

ParserActor spawn_parser(caf::actor_system& system, Rules rules, MonitorActor monitor,
                         RunTerms terms, InjectorActor injector) {
  return system.spawn<Parser>(std::move(rules), std::move(monitor), std::move(terms),
                              std::move(injector));
}

} // namespace bootfarm
