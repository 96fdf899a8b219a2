#include "host/machines/child_instance.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <asio/post.hpp>
#include <csignal>
#include "host/system.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

// A filter that the child left running may still hold its last lines.
constexpr Duration time_to_flush = 100ms;
constexpr size_t message_bytes = 4 * limits::kib;

} // namespace

/// Carries a run's steering over to the loop's thread.
class ChildInstance::Remote : public Instance {
public:
  explicit Remote(std::shared_ptr<ChildInstance> child) : child_(std::move(child)) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote() override { post(std::move(child_), {.stop = true, .hurry = true}, 0); }

  void steer(Steering steering, size_t credit) override {
    post(child_, std::move(steering), credit);
  }

private:
  static void post(std::shared_ptr<ChildInstance> child, Steering steering, size_t credit) {
    asio::io_context& io = child->launch_.loop->io;
    asio::post(io, [child = std::move(child), steering = std::move(steering), credit] {
      child->steer(steering, credit);
    });
  }

  std::shared_ptr<ChildInstance> child_;
};

ChildInstance::ChildInstance(Launch launch, Machine::Sink sink)
    : launch_(std::move(launch)),
      console_(launch_.loop->io),
      end_timer_(launch_.loop->io),
      sink_(std::move(sink)),
      ended_(launch_.loop->io),
      input_(launch_.loop->io),
      messages_(launch_.loop->io) {}

std::unique_ptr<Instance> ChildInstance::start() {
  asio::post(launch_.loop->spawner, [&io = launch_.loop->io, self = shared_from_this()]() mutable {
    try {
      Process process = self->start_process();
      asio::post(io, [self = std::move(self), process = std::move(process)]() mutable {
        self->adopt(std::move(process));
      });
    } catch (const std::runtime_error& error) {
      asio::post(io, [self, why = std::string(error.what())] {
        self->finished_ = true;
        self->sink_({{{Kind::host_fault, {}, why}}, self->conditions_});
      });
    }
  });
  return std::make_unique<Remote>(shared_from_this());
}

void ChildInstance::adopt(Process process) {
  pid_ = process.pid;
  launched_ = process.started;
  suspended_before_ = time_suspended();
  lifeline_ = std::move(process.lifeline);
  ended_.open(std::move(process.ended));
  input_.open(std::move(process.input));
  console_.open(std::move(process.output));
  messages_.open(std::move(process.messages));
  when(ended_, readable, &ChildInstance::on_exit);
  when(messages_, readable, &ChildInstance::follow_messages);
  begin();
  if (wants_cut_)
    cut(true);
}

void ChildInstance::steer(const Steering& steering, size_t credit) {
  wants_cut_ = wants_cut_ || steering.stop;
  if (pid_ < 0 || finished_ || (cut_at_ && !steering.hurry))
    return;
  if (steering.measure_wait)
    conditions_.cpu_wait = cpu_wait_of(pid_);
  if (steering.stop)
    cut(steering.hurry);
  else
    obey(steering, credit);
}

void ChildInstance::deliver(bool awaits_steering) {
  if (pending_.empty() || finished_)
    return;
  Delivery delivery{std::exchange(pending_, {}), std::nullopt, awaits_steering};
  credit_ -= static_cast<int64_t>(delivery.cost());
  sink_(std::move(delivery));
}

void ChildInstance::follow_messages() {
  message_tail_ += messages_.read();
  take_messages(message_tail_);
  if (message_tail_.size() > message_bytes)
    message_tail_.erase(0, message_tail_.size() - message_bytes);
  when(messages_, readable, &ChildInstance::follow_messages);
}

void ChildInstance::send_input(std::string_view bytes) {
  if (bytes.empty() || unwritten_.size() >= limits::mib)
    return;
  unwritten_ += bytes;
  write_input();
}

void ChildInstance::write_input() {
  input_.write(unwritten_);
  if (!unwritten_.empty())
    when(input_, WatchedFd::Wait::wait_write, &ChildInstance::write_input);
}

void ChildInstance::cut(bool hurry) {
  cut_at_ = cut_at_.value_or(Clock::now() - launched_);
  if (exited_)
    finish();
  else
    end_child(hurry);
}

void ChildInstance::give_up(std::string why, Kind kind) {
  given_up_ = {kind, {}, std::move(why)};
  if (!finished_)
    kill_group();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it ends the child.
void ChildInstance::kill_group() {
  kill(-pid_, SIGKILL);
}

void ChildInstance::on_exit() {
  exited_ = true;
  // The first read takes what is left, and the second finds the end.
  read_console();
  read_console();
  if (cut_at_ || !console_.is_open())
    return finish();
  deliver();
  after(end_timer_, Clock::now() + time_to_flush, &ChildInstance::finish);
}

void ChildInstance::finish() {
  if (std::exchange(finished_, true))
    return;
  // Before the child is reaped, so that its number cannot be another group's yet.
  kill_group();
  read_console();
  follow_messages();
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    conditions_.child_cpu +=
        std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  conditions_.peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * limits::kib;
  conditions_.suspended = std::chrono::floor<std::chrono::milliseconds>(
      std::max(time_suspended() - suspended_before_, Duration{}));
  conditions_.load = static_cast<float>(load_per_core());

  StreamItem last = last_item({status, had_output_, message_tail_});
  conclude(given_up_.value_or(std::move(last)));
  for (WatchedFd* file : {&ended_, &input_, &console_, &messages_})
    file->close();
  end_timer_.cancel();
  lifeline_ = {};
  std::exchange(sink_, nullptr)({std::exchange(pending_, {}), conditions_});
}

} // namespace bootfarm
