#include "host/process/event_loop.hpp"

#include <thread>
#include <utility>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

#include "host/machines/qemu/guest_timed_qemu.hpp"
#include "host/machines/qemu/polled_qemu.hpp"

namespace bootfarm {
namespace {

/// Carries a run's wishes over to the loop's thread.
class Remote : public Instance {
public:
  Remote(asio::io_context& io, std::shared_ptr<LiveChild> child)
      : io_(&io), child_(std::move(child)) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;

  ~Remote() override {
    asio::post(*io_,
               [child = std::move(child_)] { child->steer({.stop = true, .hurry = true}, 0); });
  }

  void steer(Steering steering, size_t credit) override {
    asio::post(*io_, [child = child_, steering = std::move(steering), credit] {
      child->steer(steering, credit);
    });
  }

private:
  asio::io_context* io_;
  std::shared_ptr<LiveChild> child_;
};

} // namespace

struct EventLoop::State {
  asio::io_context io{1};
  Heartbeat heartbeat{io};
  asio::thread_pool spawner{1};
  std::thread thread{[this] { io.run(); }};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
  shut_down();
}

void EventLoop::shut_down() {
  if (!state_)
    return;
  state_->spawner.join();
  state_->io.stop();
  state_->thread.join();
  state_.reset();
}

std::unique_ptr<Instance> EventLoop::launch(LaunchSpec spec, Sink sink) {
  asio::io_context& io = state_->io;
  std::shared_ptr<LiveChild> child;
  if (spec.clock == RunClock::guest)
    child = std::make_shared<GuestTimedChild>(io, std::move(spec), std::move(sink));
  else if (spec.clock == RunClock::guest_polled)
    child = std::make_shared<PolledChild>(io, state_->heartbeat, std::move(spec), std::move(sink));
  else
    child =
        std::make_shared<HostTimedChild>(io, state_->heartbeat, std::move(spec), std::move(sink));
  asio::post(state_->spawner, [&io, child]() mutable {
    try {
      // Before the start, since the child may run for a while before this thread does again.
      const auto launched = LiveChild::Clock::now();
      Process process =
          spawn(child->spec(), child->spec().is_qemu ? Attachment::own_group : Attachment::kept);
      asio::post(io, [child = std::move(child), process = std::move(process), launched]() mutable {
        child->adopt(std::move(process), launched);
      });
    } catch (const std::runtime_error& error) {
      asio::post(io, [child, why = std::string(error.what())] { child->fail_to_start(why); });
    }
  });
  return std::make_unique<Remote>(io, std::move(child));
}

} // namespace bootfarm
