#include "models/temporal/world.hpp"

#include <fmt/core.h>

namespace bootfarm {
namespace {

using RecordKind = Record::Kind;

// No controller nests this deep, so a trace that does has lost its exits.
constexpr size_t deepest_interrupt = 256;
constexpr size_t most_listed_names = 20;

size_t place_of_key(double key) {
  return static_cast<uint64_t>(key) % limits::traced_objects;
}

} // namespace

World::World(const std::vector<MonitoredObject>& monitored)
    : monitored_(&monitored), named_(monitored.size(), undefined) {}

const World::Object* World::find(double key) const {
  if (!(key >= 0) || place_of_key(key) >= objects_.size())
    return nullptr;
  const Object& object = objects_[place_of_key(key)];
  return object.key == key ? &object : nullptr;
}

const World::Object* World::find_id(uint32_t id) const {
  const auto place = places_.find(id);
  return place == places_.end() ? nullptr : &objects_[place->second];
}

bool World::has_run(size_t monitored) const {
  const Object* task = find(named_[monitored]);
  return task != nullptr ? task->has_run : tasks_that_ran_.contains((*monitored_)[monitored].name);
}

std::set<std::string> World::names_of(Sort sort) const {
  std::set<std::string> found;
  for (const Object& object : objects_)
    if (object.sort == sort && !object.name.empty() && found.size() < most_listed_names)
      found.insert(object.name);
  return found;
}

std::optional<std::string> World::apply(const Record& record) {
  change_ = {.payload = static_cast<double>(record.value)};
  if (heap_blocks_.size() > limits::heap_blocks)
    return fmt::format("the guest's heap has more than {} blocks", limits::heap_blocks);
  if (apply_without_object(record))
    return std::nullopt;
  if (record.kind == RecordKind::create)
    return create(record, Sort::task);
  if (record.kind == RecordKind::queue || record.kind == RecordKind::mutex)
    return create(record, record.kind == RecordKind::queue ? Sort::queue : Sort::mutex);
  const auto place = places_.find(record.id);
  if (place == places_.end())
    return "the trace names an object that it has not created; start tracing before the first task "
           "or queue";
  Object& object = objects_[place->second];
  change_.subject = object.key;
  change_.sort = object.sort;
  if (record.kind == RecordKind::name)
    return give_name(object, record.text);
  if (record.kind == RecordKind::destroy)
    destroy(object);
  else if (object.sort == Sort::task)
    apply_to_task(record, object);
  else
    apply_to_queue(record, object);
  return std::nullopt;
}

void World::free_block(uint32_t address) {
  if (const auto block = heap_blocks_.extract(address))
    heap_used_ -= block.mapped();
}

bool World::apply_without_object(const Record& record) {
  switch (record.kind) {
    case RecordKind::enter:
    case RecordKind::leave:
      change_.sort = Sort::interrupt;
      change_.payload = change_.subject = static_cast<int32_t>(record.id);
      raise(record.kind == RecordKind::enter ? Happening::entered : Happening::left);
      std::erase(interrupts_, change_.subject);
      if (record.kind == RecordKind::enter && interrupts_.size() < deepest_interrupt)
        interrupts_.push_back(change_.subject);
      return true;
    case RecordKind::allocate:
      raise(record.id != 0 ? Happening::allocated : Happening::allocation_failed);
      free_block(record.id);
      if (record.id != 0)
        heap_used_ += heap_blocks_[record.id] = change_.payload;
      return true;
    case RecordKind::free:
      raise(Happening::freed);
      // heap_3 gives 0 as a free's size, and older heap_4 another size than it gave the block.
      if (heap_blocks_.contains(record.id))
        change_.payload = heap_blocks_[record.id];
      free_block(record.id);
      return true;
    case RecordKind::mark:
      change_.sort = Sort::mark;
      change_.subject = record.id;
      raise(Happening::marked);
      return true;
    default:
      return record.kind < RecordKind::name || record.kind > RecordKind::mark;
  }
}

std::optional<std::string> World::create(const Record& record, Sort sort) {
  // A static object may be made anew without having been deleted.
  if (const auto old = places_.find(record.id); old != places_.end())
    objects_[old->second].is_alive = false;
  const auto place =
      static_cast<size_t>(std::ranges::find(objects_, false, &Object::is_alive) - objects_.begin());
  if (place == limits::traced_objects)
    return fmt::format("the guest has more than {} tasks, queues and mutexes",
                       limits::traced_objects);
  objects_.resize(std::max(objects_.size(), place + 1));
  places_[record.id] = place;
  Object& object =
      objects_[place] = {.key = static_cast<double>(++created_ * limits::traced_objects + place),
                         .sort = sort,
                         .id = record.id,
                         .is_alive = true,
                         .level = change_.payload};
  change_.subject = object.key;
  change_.sort = sort;
  raise(Happening::created);
  if (sort == Sort::task)
    raise(Happening::readied);
  return give_name(object, record.text);
}

std::optional<std::string> World::give_name(Object& object, const std::string& name) {
  object.name = name;
  for (size_t i = 0; i < named_.size(); ++i) {
    if ((*monitored_)[i].sort != object.sort || (*monitored_)[i].name != name)
      continue;
    if (const Object* other = find(named_[i]);
        other != nullptr && other != &object && other->is_alive)
      return fmt::format("more than one {} is named '{}'; rename one, or use `for each`",
                         name_of(object.sort), name);
    named_[i] = object.key;
  }
  return std::nullopt;
}

void World::destroy(Object& object) {
  raise(Happening::deleted);
  end_job(object);
  object.is_alive = false;
  places_.erase(object.id);
  if (current_ == object.key)
    current_ = undefined;
}

void World::end_job(Object& task) {
  if (std::exchange(task.in_job, false))
    raise(Happening::finished);
}

void World::run(Object& task) {
  if (current_ == task.key)
    return;
  if (!std::isnan(current_)) {
    objects_[place_of_key(current_)].state = TaskState::ready;
    change_.preempted = current_;
    raise(Happening::preempted);
  }
  current_ = task.key;
  task.state = TaskState::running;
  task.link = undefined;
  raise(Happening::scheduled);
  if (!std::exchange(task.has_run, true) && tasks_that_ran_.size() < most_listed_names)
    tasks_that_ran_.insert(task.name);
  if (!std::exchange(task.in_job, true))
    raise(Happening::started);
}

void World::apply_to_task(const Record& record, Object& task) {
  const auto stop = [&](TaskState state, Happening happening) {
    task.state = state;
    task.link = undefined;
    current_ = current_ == task.key ? undefined : current_;
    raise(happening);
  };
  const bool is_runnable = task.state <= TaskState::ready;
  if (record.kind == RecordKind::run) {
    run(task);
  } else if (record.kind == RecordKind::priority && task.level != change_.payload) {
    task.level = change_.payload;
    raise(Happening::priority_changed);
  } else if (record.kind == RecordKind::ready && !is_runnable) {
    if (task.state == TaskState::suspended)
      raise(Happening::resumed);
    stop(TaskState::ready, Happening::readied);
  } else if (record.kind == RecordKind::block && is_runnable) {
    stop(TaskState::blocked, Happening::blocked);
    const Object* queue = find_id(static_cast<uint32_t>(record.value));
    task.link = queue != nullptr ? queue->key : undefined;
  } else if (record.kind == RecordKind::delay && is_runnable) {
    stop(TaskState::delayed, Happening::delayed);
    end_job(task);
  } else if (record.kind == RecordKind::suspend && task.state != TaskState::suspended) {
    // The value is 1 for a task that suspends itself.
    stop(TaskState::suspended, Happening::suspended);
    if (record.value != 0)
      end_job(task);
  }
}

void World::apply_to_queue(const Record& record, Object& queue) {
  if (record.kind == RecordKind::overflow)
    return raise(Happening::overflowed);
  if (record.kind < RecordKind::send)
    return;
  queue.level = change_.payload;
  if (record.kind == RecordKind::level)
    return;
  raise(record.kind == RecordKind::send ? Happening::sent : Happening::received);
  queue.link = record.kind == RecordKind::receive && record.value == 0 ? current_ : undefined;
}

double World::answer(Query query, double operand) const {
  if (query == Query::heap_used)
    return heap_used_;
  if (query == Query::current)
    return current_;
  if (query == Query::in_interrupt)
    return operand == any_object ? !interrupts_.empty()
                                 : std::ranges::count(interrupts_, operand) > 0;
  const Object* object = find(operand);
  if (object == nullptr || !object->is_alive)
    return query < Query::priority ? 0 : undefined;
  if (query == Query::exists)
    return 1;
  if (query < Query::priority)
    return static_cast<int>(object->state) ==
           static_cast<int>(query) - static_cast<int>(Query::is_running);
  return query <= Query::length ? object->level : object->link;
}

} // namespace bootfarm
