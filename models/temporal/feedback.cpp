#include "models/temporal/feedback.hpp"

#include <fmt/format.h>

namespace bootfarm {

std::string Steered::in_words() const {
  const std::string head = fmt::format("steering at line {}: {}", line, command);
  if (answer == Answer::none)
    return head + " was not acknowledged";
  return fmt::format("{} was {} after {:.3f} ms", head, name_of(answer), to_seconds(delay) * 1000);
}

Feedback::Feedback(const Specification& specification)
    : specification_(&specification), instances_(specification.rules.size()) {
  add_object(Sort::none, undefined, {});
}

void Feedback::add_object(Sort sort, double key, Duration now) {
  for (size_t i = 0; i < instances_.size(); ++i)
    if (const FeedbackRule& rule = specification_->rules[i]; rule.for_each == sort)
      instances_[i].push_back({Signals(rule.circuit, key, now),
                               std::vector<std::optional<double>>(rule.actions.size())});
}

void Feedback::remove_object(double key) {
  if (!instances_.empty())
    removed_.push_back(key);
}

void Feedback::step(const Moment& moment, Duration guest_now, Duration run_now) {
  now_ = guest_now;
  if (moment.record.kind == Record::Kind::acknowledge)
    acknowledge(moment.record);
  for (size_t i = 0; i < instances_.size(); ++i) {
    const FeedbackRule& rule = specification_->rules[i];
    for (Instance& instance : instances_[i])
      if (instance.signals.step(moment, rule.circuit.reads_guest ? guest_now : run_now))
        act(rule, instance, moment);
    for (const double key : removed_) {
      const auto gone = std::ranges::find(instances_[i], key,
                                          [](const Instance& one) { return one.signals.bound(); });
      if (gone == instances_[i].end())
        continue;
      for (size_t action = 0; action < rule.actions.size(); ++action)
        release(rule.actions[action], gone->held[action], moment);
      instances_[i].erase(gone);
    }
  }
  removed_.clear();
}

void Feedback::act(const FeedbackRule& rule, Instance& instance, const Moment& moment) {
  const auto value = [&](TermId id) { return instance.signals.value(rule.circuit.cell_of(id)); };
  for (size_t i = 0; i < rule.actions.size(); ++i) {
    const Action& action = rule.actions[i];
    std::optional<double>& held = instance.held[i];
    const double target = value(action.operand);
    if (action.until && value(*action.until) != 0) {
      release(action, held, moment);
    } else if (value(rule.event) != 0 && !held) {
      if (action.until && !std::isnan(target))
        held = target;
      if (!held || ++holds_[{action.command, target}] == 1)
        send(action.command, target, value(action.value), moment);
    }
  }
}

void Feedback::release(const Action& action, std::optional<double>& held, const Moment& moment) {
  if (!held)
    return;
  const std::pair hold{action.command, std::exchange(held, std::nullopt).value()};
  if (--holds_[hold] > 0)
    return;
  holds_.erase(hold);
  send(undoing(action.command).value(), hold.second, 0, moment);
}

void Feedback::send(Command command, double target, double value, const Moment& moment) {
  const Sort sort = operand_of(command);
  const World::Object* task = sort == Sort::task ? moment.world.find(target) : nullptr;
  std::string operands = sort == Sort::interrupt ? fmt::format("{}", target) : "";
  if (sort == Sort::task)
    operands = task != nullptr ? task->name : "no task";
  if (command == Command::set_priority)
    operands += fmt::format(", {}", value);
  Steered steered{fmt::format("{}({})", name_of(command), operands), moment.record.line, now_};
  // The address of a task that is gone may be another's by now.
  if ((sort == Sort::task && (task == nullptr || !task->is_alive)) ||
      !(value >= 0 && value <= INT32_MAX)) {
    steered.answer = Steered::Answer::refused;
    return answered_.push_back(std::move(steered));
  }
  if (open_.size() == limits::open_commands) {
    answered_.push_back(std::move(open_.front().second));
    open_.pop_front();
  }
  const std::array<uint32_t, 5> fields{
      ++sent_, 0, static_cast<uint32_t>(command),
      task != nullptr ? task->id : static_cast<uint32_t>(static_cast<int32_t>(target)),
      static_cast<uint32_t>(value)};
  wire_ += fmt::format("!{:x} {:x}\n", fmt::join(fields, " "), wire_checksum(fields));
  open_.emplace_back(sent_, std::move(steered));
}

void Feedback::acknowledge(const Record& record) {
  // The guest answers in order, so an earlier command that is still open has been lost.
  while (!open_.empty() && open_.front().first <= record.id) {
    Steered& steered = answered_.emplace_back(std::move(open_.front().second));
    if (open_.front().first == record.id) {
      steered.answer = record.value == 0 ? Steered::Answer::done : Steered::Answer::refused;
      steered.delay = now_ - steered.time;
    }
    open_.pop_front();
  }
}

void Feedback::finish() {
  acknowledge({.id = sent_ + 1});
}

} // namespace bootfarm
