#include "host/machines/prober.hpp"

#include <fmt/core.h>

#include "parsers/pattern.hpp"

namespace bootfarm {

Prober::Prober(EventLoop& loop, PreparedProbe probe, const Words& environment, Done done)
    : loop_(&loop), probe_(std::move(probe)), done_(std::move(done)) {
  probe_.command.environment = environment;
  // A port is only digits, so it is safe also in a word that a shell will read.
  for (const std::string& variable : environment) {
    if (!variable.starts_with("BOOTFARM_PORT_"))
      continue;
    const size_t equals = variable.find('=');
    const Pattern name(fmt::format(R"(\$(?:{0}\b|\{{{0}\}}))", variable.substr(0, equals)));
    for (std::string& word : probe_.command.argv)
      word = name.replace(word, variable.substr(equals + 1));
  }
}

void Prober::try_once() {
  tool_ = BackgroundTool::start(*loop_, probe_.command, Attachment::kept,
                                began_ + probe_.deadline - Clock::now(),
                                [self = shared_from_this()](const BackgroundTool::Result& result) {
                                  self->take_result(result);
                                });
}

void Prober::take_result(const BackgroundTool::Result& result) {
  constexpr std::string_view keeper = "bootfarm-keeper: ";
  tool_.reset();
  if (!done_)
    return;
  if (!result.has_started || (result.status == 127 && result.output.starts_with(keeper)))
    return std::exchange(done_, nullptr)(
        {StreamItem::Kind::host_fault,
         {},
         fmt::format(
             "probe '{}': {}", probe_.name,
             valid_utf8(trim(result.output.substr(result.has_started ? keeper.size() : 0))))});
  // A try that the deadline has cut short says less than one that ended.
  if (result.status || !last_)
    last_ = result;
  const Duration spent = Clock::now() - began_;
  const Duration pause = std::clamp<Duration>(spent / 4, 50ms, 1s);
  if (result.status == 0 || spent + pause >= probe_.deadline)
    return std::exchange(done_, nullptr)(
        {StreamItem::Kind::probe,
         {},
         fmt::format("{} {}\n{}", last_->status ? std::to_string(*last_->status) : "-", probe_.name,
                     last_->output)});
  pause_.expires_after(pause);
  pause_.async_wait([self = shared_from_this()](std::error_code cancelled) {
    if (!cancelled && self->done_)
      self->try_once();
  });
}

void Prober::cancel() {
  done_ = nullptr;
  pause_.cancel();
  if (tool_)
    tool_->cancel();
}

} // namespace bootfarm
