#pragma once

#include <memory>

#include "host/process/event_loop.hpp"
#include "host/process/spawn.hpp"
#include "host/process/watched_fd.hpp"

namespace bootfarm {

/// A program that runs to its end on the event loop, such as a probe or a board's hook.
class BackgroundTool : public std::enable_shared_from_this<BackgroundTool> {
public:
  struct Result {
    /// As a shell gives it. None if it had to be ended.
    std::optional<int> status;
    /// The end of all that it printed, or why it could not start.
    std::string output;
    bool has_started = true;
  };
  using Done = std::function<void(const Result&)>;

  BackgroundTool(EventLoop& loop, Done done) : loop_(&loop), done_(std::move(done)) {}

  /// Call these on the loop's thread, where `done` is called too.
  static std::shared_ptr<BackgroundTool> start(EventLoop& loop, ProcessSpec command,
                                               Attachment attachment, Duration patience, Done done);
  /// Ends it and all that it has started. `done` still follows.
  void cancel();

private:
  void adopt(Process process, Duration patience);
  void follow(WatchedFd& pipe);
  void on_exit();

  EventLoop* loop_;
  Done done_;
  pid_t pid_ = -1;
  bool is_cancelled_ = false;
  std::array<Fd, 2> lifeline_;
  WatchedFd ended_{loop_->io};
  WatchedFd output_{loop_->io};
  WatchedFd messages_{loop_->io};
  asio::steady_timer timer_{loop_->io};
  std::string said_;
};

} // namespace bootfarm
