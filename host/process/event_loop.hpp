#pragma once

#include <thread>
#include <utility>

#include <asio/thread_pool.hpp>

#include "host/process/heartbeat.hpp"

namespace bootfarm {

/// One thread serves every child, and another starts them, since that blocks. Destroying the loop
/// kills the children that still run.
struct EventLoop {
  EventLoop() = default;
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() {
    spawner.join();
    io.stop();
    thread.join();
  }

  asio::io_context io{1};
  Heartbeat heartbeat{io};
  asio::thread_pool spawner{1};
  std::thread thread{[this] { io.run(); }};
};

} // namespace bootfarm
