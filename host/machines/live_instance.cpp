#include "host/machines/live_instance.hpp"

#include <asio/post.hpp>

#include "host/system.hpp"

namespace bootfarm {

/// Carries a run's steering over to the loop's thread.
class LiveInstance::Remote : public Instance {
public:
  explicit Remote(std::shared_ptr<LiveInstance> live) : live_(std::move(live)) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote() override { post(std::move(live_), {.stop = true, .hurry = true}, 0); }

  void steer(Steering steering, size_t credit) override {
    post(live_, std::move(steering), credit);
  }

private:
  static void post(std::shared_ptr<LiveInstance> live, Steering steering, size_t credit) {
    asio::io_context& io = live->launch_.loop->io;
    asio::post(io, [live = std::move(live), steering = std::move(steering), credit] {
      live->steer(steering, credit);
    });
  }

  std::shared_ptr<LiveInstance> live_;
};

LiveInstance::LiveInstance(Launch launch, Machine::Sink sink)
    : launch_(std::move(launch)),
      console_(launch_.loop->io),
      input_(launch_.loop->io),
      sink_(std::move(sink)) {}

std::unique_ptr<Instance> LiveInstance::start() {
  launch();
  return std::make_unique<Remote>(shared_from_this());
}

void LiveInstance::begin_at(Clock::time_point launched) {
  launched_ = launched;
  has_begun_ = true;
  suspended_before_ = time_suspended();
  begin();
  if (cut_at_)
    end_machine(true);
}

void LiveInstance::steer(const Steering& steering, size_t credit) {
  if (finished_ || (cut_at_ && !steering.hurry))
    return;
  if (steering.reached_last_stage)
    note_last_stage();
  if (steering.missed_deadline)
    note_missed_deadline();
  if (steering.stop) {
    cut_at_ = cut_at_.value_or(has_begun_ ? Clock::now() - launched_ : Duration{});
    return end_machine(steering.hurry);
  }
  if (!has_begun_)
    return;
  if (steering.probe)
    start_probe(*steering.probe);
  if (!steering.wrap_up.empty())
    report(Kind::wrap_up, steering.wrap_up);
  obey(steering, credit);
}

void LiveInstance::start_probe(size_t probe) {
  if (prober_)
    prober_->cancel();
  prober_ = std::make_shared<Prober>(*launch_.loop, launch_.probes.at(probe), launch_.environment,
                                     [self = shared_from_this()](StreamItem item) {
                                       self->prober_.reset();
                                       if (!self->is_ending())
                                         item.is_last()
                                             ? self->give_up(std::move(item.data), item.kind)
                                             : self->report(item.kind, std::move(item.data));
                                     });
  prober_->try_once();
}

void LiveInstance::deliver(bool awaits_steering) {
  if (pending_.empty() || finished_)
    return;
  Delivery delivery{std::exchange(pending_, {}), std::nullopt, awaits_steering};
  credit_ -= static_cast<int64_t>(delivery.cost());
  sink_(std::move(delivery));
}

void LiveInstance::send_input(std::string_view bytes) {
  if (bytes.empty() || unwritten_.size() >= limits::mib)
    return;
  unwritten_ += bytes;
  write_input();
}

void LiveInstance::write_input() {
  input_.write(unwritten_);
  if (!unwritten_.empty())
    when(input_, WatchedFd::Wait::wait_write, &LiveInstance::write_input);
}

void LiveInstance::give_up(std::string why, Kind kind) {
  given_up_ = {kind, {}, std::move(why)};
  if (!finished_)
    end_machine(true);
}

void LiveInstance::end_stream(StreamItem last) {
  finished_ = true;
  if (prober_)
    std::exchange(prober_, nullptr)->cancel();
  if (given_up_)
    last = *given_up_;
  if (has_begun_) {
    conditions_.suspended = std::chrono::floor<std::chrono::milliseconds>(
        std::max(time_suspended() - suspended_before_, Duration{}));
    conditions_.load = static_cast<float>(load_per_core());
    conclude(std::move(last));
  } else {
    pending_ = {std::move(last)};
  }
  console_.close();
  input_.close();
  std::exchange(sink_, nullptr)({std::exchange(pending_, {}), conditions_, false,
                                 std::exchange(save_disks_, nullptr), std::move(code_run_)});
}

} // namespace bootfarm
