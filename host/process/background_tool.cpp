#include "host/process/background_tool.hpp"

#include <sys/wait.h>

#include <csignal>

#include <asio/post.hpp>

#include "models/limits.hpp"

namespace bootfarm {
namespace {

// A keeper has ended all of its processes by then.
constexpr Duration time_to_clean_up = 3s;

} // namespace

std::shared_ptr<BackgroundTool> BackgroundTool::start(EventLoop& loop, ProcessSpec command,
                                                      Attachment attachment, Duration patience,
                                                      Done done) {
  auto tool = std::make_shared<BackgroundTool>(loop, std::move(done));
  asio::post(
      loop.spawner, [&loop, tool, command = std::move(command), attachment, patience]() mutable {
        try {
          Process process = spawn(command, attachment);
          asio::post(loop.io, [tool = std::move(tool), process = std::move(process),
                               patience]() mutable { tool->adopt(std::move(process), patience); });
        } catch (const std::runtime_error& error) {
          asio::post(loop.io, [tool, why = std::string(error.what())] {
            std::exchange(tool->done_, nullptr)({127, why, false});
          });
        }
      });
  return tool;
}

void BackgroundTool::adopt(Process process, Duration patience) {
  pid_ = process.pid;
  lifeline_ = std::move(process.lifeline);
  ended_.open(std::move(process.ended));
  output_.open(std::move(process.output));
  messages_.open(std::move(process.messages));
  follow(output_);
  follow(messages_);
  ended_.wait(WatchedFd::Wait::wait_read, [self = shared_from_this()] { self->on_exit(); });
  timer_.expires_after(std::exchange(is_cancelled_, false) ? 0s : patience);
  timer_.async_wait([self = shared_from_this()](std::error_code cancelled) {
    if (!cancelled)
      self->cancel();
  });
}

/// It goes on after the end, since a daemon that a hook has started may still write.
void BackgroundTool::follow(WatchedFd& pipe) {
  said_ += pipe.read();
  said_.erase(0, said_.size() - std::min(said_.size(), limits::hook_output_bytes));
  pipe.wait(WatchedFd::Wait::wait_read, [self = shared_from_this(), &pipe] { self->follow(pipe); });
}

void BackgroundTool::cancel() {
  if (std::exchange(is_cancelled_, true) || pid_ < 0)
    return;
  kill(-pid_, SIGTERM);
  timer_.expires_after(time_to_clean_up);
  timer_.async_wait([self = shared_from_this()](std::error_code cancelled) {
    if (!cancelled && self->pid_ > 0)
      kill(-self->pid_, SIGKILL);
  });
}

void BackgroundTool::on_exit() {
  if (is_cancelled_)
    kill(-pid_, SIGKILL);
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  follow(output_);
  follow(messages_);
  timer_.cancel();
  ended_.close();
  lifeline_ = {};
  std::exchange(
      done_, nullptr)({is_cancelled_ ? std::nullopt : std::optional(shell_status(status)), said_});
}

} // namespace bootfarm
