#pragma once

#include <cmath>
#include <set>
#include <unordered_map>

#include "models/temporal/vocabulary.hpp"

namespace bootfarm {

constexpr double undefined = NAN;

/// A task, queue or mutex that a specification knows by its name in the guest.
struct MonitoredObject {
  Sort sort{};
  std::string name;
};

/// The guest's tasks, queues, interrupts and heap, as its trace tells of them. An object's value
/// in a formula is a key that is never used again, though the guest reuses its addresses.
class World {
public:
  enum class TaskState : uint8_t { running, ready, blocked, delayed, suspended };

  struct Object {
    double key = undefined;
    Sort sort{};
    uint32_t id = 0;
    std::string name;
    bool is_alive = false;
    TaskState state = TaskState::ready;
    bool in_job = false;
    bool has_run = false;
    /// A task's priority, or a queue's length.
    double level = 0;
    /// What a task waits for, or who holds a queue.
    double link = undefined;
  };

  /// What the latest record meant.
  struct Change {
    /// Bits, by `Happening`.
    uint32_t happenings = 0;
    double subject = undefined;
    Sort sort = Sort::none;
    double preempted = undefined;
    double payload = undefined;

    bool has(Happening happening) const {
      return (happenings >> static_cast<unsigned>(happening) & 1U) != 0;
    }
  };

  explicit World(const std::vector<MonitoredObject>& monitored);

  /// Gives the reason if the trace can no longer be followed.
  std::optional<std::string> apply(const Record& record);
  void forget_change() { change_ = {}; }

  const Change& change() const { return change_; }
  double named(size_t monitored) const { return named_[monitored]; }
  bool has_appeared(size_t monitored) const { return !std::isnan(named_[monitored]); }
  bool has_run(size_t monitored) const;
  /// The first few names, to show beside one that is not among them.
  const std::set<std::string>& tasks_that_ran() const { return tasks_that_ran_; }
  std::set<std::string> names_of(Sort sort) const;
  double answer(Query query, double operand) const;
  /// Also one that has been deleted, until another takes its place.
  const Object* find(double key) const;
  /// The same by address, for living ones.
  const Object* find_id(uint32_t id) const;

private:
  void raise(Happening happening) { change_.happenings |= 1U << static_cast<unsigned>(happening); }
  std::optional<std::string> create(const Record& record, Sort sort);
  std::optional<std::string> give_name(Object& object, const std::string& name);
  void destroy(Object& object);
  void apply_to_task(const Record& record, Object& task);
  void apply_to_queue(const Record& record, Object& queue);
  void run(Object& task);
  void end_job(Object& task);
  bool apply_without_object(const Record& record);
  void free_block(uint32_t address);

  const std::vector<MonitoredObject>* monitored_;
  std::vector<double> named_;
  std::vector<Object> objects_;
  std::set<std::string> tasks_that_ran_;
  std::unordered_map<uint32_t, size_t> places_;
  uint64_t created_ = 0;
  double current_ = undefined;
  std::vector<double> interrupts_;
  double heap_used_ = 0;
  /// The size of each block, by its address.
  std::unordered_map<uint32_t, double> heap_blocks_;
  Change change_;
};

/// In an interrupt's or a mark's place, it stands for all of them.
constexpr double any_object = -HUGE_VAL;

} // namespace bootfarm
