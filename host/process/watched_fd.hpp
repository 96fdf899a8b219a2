#pragma once

#include <utility>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>

#include "host/files.hpp"

namespace bootfarm {

/// A descriptor that the event loop watches only while someone waits for it. Asio would otherwise
/// wake for each write to a pipe, and QEMU writes its console a byte at a time.
class WatchedFd {
public:
  using Wait = asio::posix::descriptor_base::wait_type;

  explicit WatchedFd(asio::io_context& io, Fd file = {}) : file_(std::move(file)), watcher_(io) {}
  WatchedFd(const WatchedFd&) = delete;
  WatchedFd& operator=(const WatchedFd&) = delete;
  ~WatchedFd() { unwatch(); }

  void open(Fd file) { file_ = std::move(file); }
  void close();
  bool is_open() const { return static_cast<bool>(file_); }

  int get() const { return file_.get(); }

  /// Calls `ready` once. Does nothing if a wait is under way, or the descriptor is closed.
  void wait(Wait what, std::function<void()> ready);

  /// What there is now, valid until the next read of any descriptor. Closes at the end.
  std::string_view read();
  /// Takes what it can off the front of `bytes`; all of them if nobody will ever read.
  void write(std::string& bytes);
  /// Whether a pipe's reader has taken all that was written.
  bool is_drained() const;

private:
  void unwatch();

  Fd file_;
  asio::posix::stream_descriptor watcher_;
};

} // namespace bootfarm
