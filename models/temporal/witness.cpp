#include "models/temporal/witness.hpp"

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm {

void Witness::add(const Moment& moment, Duration now) {
  const Record& record = moment.record;
  Entry& entry = ring_[count_ % kept];
  if (origin_ != none && count_ == origin_ + kept)
    origin_entry_ = entry;
  ++count_;
  entry.kind = record.kind;
  entry.is_timed = record.is_timed;
  entry.time = now;
  entry.line = record.line;
  if (record.kind == Record::Kind::propositions) {
    entry.propositions = record.propositions;
    return;
  }
  const World& world = moment.world;
  entry.id = record.id;
  entry.value = record.value;
  entry.sort = world.change().sort;
  // Names are copied now, since an object may be gone by the violation.
  const auto* subject = entry.sort <= Sort::mutex ? world.find(world.change().subject) : nullptr;
  const auto* other = record.kind == Record::Kind::block && subject != nullptr
                          ? world.find(subject->link)
                          : world.find(world.change().preempted);
  entry.subject = subject != nullptr ? std::string_view(subject->name) : clip(record.text, 120);
  entry.other = other != nullptr ? std::string_view(other->name) : "";
}

std::string Witness::in_words(const Entry& entry, const Specification& specification) {
  using enum Record::Kind;
  static const std::map<Record::Kind, std::string_view> phrases{
      {start, "the trace begins"},
      {name, "{0} is named"},
      {create, "{0} is created with priority {1}"},
      {priority, "{0} gets priority {1}"},
      {destroy, "{0} is deleted"},
      {ready, "{0} becomes ready"},
      {run, "{0} runs"},
      {block, "{0} blocks"},
      {delay, "{0} delays itself"},
      {suspend, "{0} is suspended"},
      {enter, "interrupt {2} begins"},
      {leave, "interrupt {2} ends"},
      {queue, "{0} is created"},
      {mutex, "{0} is created"},
      {send, "{0} is sent to, and holds {1}"},
      {receive, "{0} is received from, and holds {1}"},
      {receive_in_interrupt, "{0} is received from in an interrupt, and holds {1}"},
      {level, "{0} holds {1}"},
      {overflow, "{0} is full"},
      {allocate, "{1} bytes are allocated"},
      {free, "{1} bytes are freed"},
      {console, "console: {3}"},
      {stage, "stage '{3}' is reached"}};
  if (entry.kind == propositions) {
    std::vector<std::string_view> held;
    for (size_t i = 0; i < specification.propositions.size(); ++i)
      if (entry.propositions[i])
        held.emplace_back(specification.propositions[i]);
    return fmt::format("{{{}}}", fmt::join(held, ", "));
  }
  if (entry.kind == mark) {
    const auto known = specification.marks.find(entry.id);
    return fmt::format(
        "mark {} with {}",
        known != specification.marks.end() ? known->second : std::to_string(entry.id), entry.value);
  }
  if (entry.kind == allocate && entry.id == 0)
    return fmt::format("{} bytes cannot be allocated", entry.value);
  const std::string subject =
      fmt::format("{} {}", name_of(entry.sort),
                  entry.subject.empty() ? fmt::format("{:#x}", entry.id) : entry.subject);
  if (entry.sort == Sort::mutex && (entry.kind == send || entry.kind == receive))
    return subject + (entry.kind == send ? " is given" : " is taken");
  const auto phrase = phrases.find(entry.kind);
  std::string text =
      fmt::format(fmt::runtime(phrase != phrases.end() ? phrase->second : "time passes"), subject,
                  entry.value, static_cast<int32_t>(entry.id), entry.subject);
  if (!entry.other.empty())
    text += (entry.kind == run ? ", and preempts " : " on ") + entry.other;
  return text;
}

std::vector<WitnessStep> Witness::describe(const Specification& specification) const {
  std::vector<WitnessStep> steps;
  const auto show = [&](const Entry& entry, uint64_t skipped) {
    steps.push_back({entry.is_timed ? std::optional(entry.time) : std::nullopt, entry.line,
                     in_words(entry, specification), skipped});
  };
  const uint64_t oldest = count_ - std::min(count_, kept);
  if (origin_ < oldest)
    show(origin_entry_, 0);
  for (uint64_t i = oldest; i < count_; ++i)
    show(ring_[i % kept], i == oldest && origin_ < oldest ? oldest - origin_ - 1 : 0);
  return steps;
}

std::string witness_lines(const std::vector<WitnessStep>& steps) {
  std::string lines;
  for (const auto& [time, line, text, skipped] : steps) {
    if (skipped > 0)
      lines += fmt::format("({} left out)\n", count_of(skipped, "step"));
    lines += fmt::format("{}line {}: {}\n",
                         time ? fmt::format("{:.6f} s, ", to_seconds(*time)) : "", line, text);
  }
  return lines;
}

} // namespace bootfarm
