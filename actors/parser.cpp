#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "parsers/console/console_parser.hpp"

namespace bootfarm {
namespace {

class Parser : public ParserActor::base {
public:
  Parser(caf::actor_config& config, Rules rules, MonitorActor monitor)
      : ParserActor::base(config),
        rules_(std::move(rules)),
        parser_(*rules_, true),
        monitor_(std::move(monitor)) {}

  const char* name() const override { return "parser"; }

  behavior_type make_behavior() override {
    return {[this](const Chunk& chunk) {
      send(monitor_, ParsedChunk{parser_.parse(chunk.items), chunk.credit});
    }};
  }

  void on_exit() override { monitor_ = nullptr; }

private:
  Rules rules_;
  ConsoleParser parser_;
  MonitorActor monitor_;
};

} // namespace

ParserActor spawn_parser(caf::actor_system& system, Rules rules, MonitorActor monitor) {
  return system.spawn<Parser>(std::move(rules), std::move(monitor));
}

} // namespace bootfarm
