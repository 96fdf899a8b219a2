#pragma once

#include "models/temporal/clock_check.hpp"
#include "models/temporal/feedback.hpp"
#include "models/temporal/property_monitor.hpp"

namespace bootfarm {

struct Violation {
  enum class Kind : uint8_t { became_false, missed_deadline, left_open };

  size_t property = 0;
  Kind kind{};
  /// The same for every violation of its kind.
  std::string signature;
  std::optional<Duration> time;
  uint64_t line = 0;
  std::vector<WitnessStep> witness;
};

template <>
inline constexpr auto names<Violation::Kind> =
    spellings("became_false", "missed_deadline", "left_open");

/// How a property stands.
struct Standing {
  /// Over all endless continuations.
  Truth verdict{};
  /// If the trace ends here.
  bool holds_at_end = true;
  PropertyResult result{};
  /// Why it was never exercised, or could not be judged.
  std::string reason;
  uint64_t violations = 0;
};

/// Checks one trace against a specification, in memory that does not grow with it. A property
/// that reads the guest's trace goes by the guest's counter, and any other by the run's clock.
class Checker {
public:
  /// `specification` must outlive it.
  explicit Checker(const Specification& specification);

  void add(const Record& record);
  /// Nothing has happened on the console up to this time.
  void let_run_time_pass(Duration time);
  /// The next deadline on the run's clock, or a time before it.
  std::optional<Duration> run_deadline() const;
  /// The trace has ended: raises the obligations that are open.
  void finish(bool run_has_times = true);

  bool has_news() const { return !violations_.empty(); }
  std::vector<Violation> take_violations() { return std::exchange(violations_, {}); }
  /// From there on nothing is judged, since any verdict could be wrong.
  const std::optional<WitnessStep>& gap() const { return gap_; }
  /// Why the guest's counter is no clock, if so. The properties that it times are then unjudged.
  const std::optional<std::string>& clock_fault() const { return clock_check_.fault(); }
  /// How late the first missed deadline was met, or how long it has been overdue, in a sentence.
  std::optional<std::string> lateness() const;
  /// A little more of the guest's trace may tell that.
  bool awaits_lateness() const;
  Standing standing(size_t index) const;
  /// The one monitor of a property that is not for each object. It is quick to ask.
  const PropertyMonitor& monitor(size_t property) const {
    return watched_[property].monitors.front();
  }
  Feedback& feedback() { return feedback_; }
  const Feedback& feedback() const { return feedback_; }

private:
  enum Timebase : uint8_t { guest, run };

  struct Watched {
    Timebase clock{};
    std::vector<PropertyMonitor> monitors;
    uint64_t violations = 0;
    /// What the monitors that are gone have shown.
    bool was_triggered = false;
    bool was_left_open = false;
    /// The first step that had no time, of a property that needs it.
    std::optional<uint64_t> untimed_line;
  };

  void begin(const Record& record);
  void stop(const Record& record, std::string why);
  void step(size_t property, const Moment& moment);
  void expire(Timebase clock, Duration time);
  void add_object(Sort sort, double key);
  void remove_object(double key);
  bool lacks_clock(size_t property) const;
  std::string why_idle(const Property& property) const;
  void close(size_t property, const PropertyMonitor& monitor);
  void raise(size_t property, const PropertyMonitor& monitor, Violation violation,
             std::string_view how);

  const Specification* specification_;
  World world_;
  Feedback feedback_;
  ClockCheck clock_check_;
  std::vector<Watched> watched_;
  std::array<Duration, 2> now_{};
  std::array<Duration, 2> due_{Duration::max(), Duration::max()};
  std::array<bool, 2> has_times_{};
  uint64_t line_ = 0;
  bool has_begun_ = false;
  std::vector<std::pair<size_t, double>> violated_;
  std::vector<Violation> violations_;
  std::optional<WitnessStep> gap_;
  struct FirstMiss {
    size_t property = 0;
    double bound = 0;
    PropertyMonitor::Missed missed;
  };
  std::optional<FirstMiss> first_miss_;
};

} // namespace bootfarm
