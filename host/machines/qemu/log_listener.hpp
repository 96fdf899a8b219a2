#pragma once

#include "host/process/watched_fd.hpp"
#include "models/errors.hpp"
#include "parsers/qemu/write_log.hpp"

namespace bootfarm {

/// Serves the log of one drive's writes, for as long as QEMU keeps its end open.
class LogListener : public std::enable_shared_from_this<LogListener> {
public:
  /// `take` may throw, and `fail` then gets the reason.
  LogListener(asio::io_context& io, std::function<void(const WriteLog::Entry&)> take,
              std::function<void(std::string)> fail)
      : socket_(io), take_(std::move(take)), fail_(std::move(fail)) {}

  /// Gives the other end, for QEMU. Throws HostError.
  Fd connect() {
    std::array<Fd, 2> ends = make_socket_pair();
    socket_.open(std::move(ends[0]));
    unwritten_ = WriteLog::greeting();
    socket_.write(unwritten_);
    return std::move(ends[1]);
  }

  /// QEMU has few requests open at a time, so the socket always takes the answers whole.
  void listen() try {
    unwritten_ += log_.feed(socket_.read(), take_);
    socket_.write(unwritten_);
    socket_.wait(WatchedFd::Wait::wait_read, [self = shared_from_this()] { self->listen(); });
  } catch (const std::runtime_error& error) {
    fail_(error.what());
  }

private:
  WatchedFd socket_;
  std::function<void(const WriteLog::Entry&)> take_;
  std::function<void(std::string)> fail_;
  WriteLog log_;
  std::string unwritten_;
};

} // namespace bootfarm
