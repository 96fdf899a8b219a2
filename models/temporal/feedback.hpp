#pragma once

#include <deque>

#include "models/temporal/specification.hpp"

namespace bootfarm {

/// What became of a steering command.
struct Steered {
  enum class Answer : uint8_t { done, refused, none };

  /// Such as "suspend(b)".
  std::string command;
  /// The line and time of the record that called for it.
  uint64_t line = 0;
  Duration time{};
  Answer answer = Answer::none;
  /// From that record to the acknowledgement, on the guest's counter.
  Duration delay{};

  std::string in_words() const;
};

template <>
inline constexpr auto names<Steered::Answer> = spellings("done", "refused", "none");

/// Carries out the feedback rules. At one record they act in the order in which they are written,
/// and the guest takes commands in the order of their numbers.
class Feedback {
public:
  explicit Feedback(const Specification& specification);

  void add_object(Sort sort, double key, Duration now);
  void remove_object(double key);
  /// The times are those of the guest's counter and of the run.
  void step(const Moment& moment, Duration guest_now, Duration run_now);
  /// Gives up on the acknowledgements that are missing.
  void finish();

  /// No acknowledgement is missing, and nothing waits to be undone.
  bool is_settled() const { return open_.empty() && holds_.empty(); }
  /// For the guest's serial line.
  std::string take_commands() { return std::exchange(wire_, {}); }
  std::vector<Steered> take_answered() { return std::exchange(answered_, {}); }

private:
  struct Instance {
    Signals signals;
    /// For each action, the target that it holds until an event.
    std::vector<std::optional<double>> held;
  };

  void act(const FeedbackRule& rule, Instance& instance, const Moment& moment);
  void release(const Action& action, std::optional<double>& held, const Moment& moment);
  void send(Command command, double target, double value, const Moment& moment);
  void acknowledge(const Record& record);

  const Specification* specification_;
  /// By rule.
  std::vector<std::vector<Instance>> instances_;
  /// Two rules may hold one task, which then goes on only when both have let go.
  std::map<std::pair<Command, double>, size_t> holds_;
  std::deque<std::pair<uint32_t, Steered>> open_;
  std::vector<Steered> answered_;
  std::vector<double> removed_;
  std::string wire_;
  uint32_t sent_ = 0;
  Duration now_{};
};

} // namespace bootfarm
