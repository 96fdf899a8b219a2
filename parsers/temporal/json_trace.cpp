#include "parsers/temporal/json_trace.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/console/pattern_watch.hpp"
#include "parsers/suggestion.hpp"

namespace bootfarm {

static_assert(JsonTrace::padding >= simdjson::SIMDJSON_PADDING);

struct JsonTrace::State {
  using Element = simdjson::dom::element;

  const Specification* specification;
  /// Or else propositions.
  bool has_events;
  std::vector<Pattern> patterns;
  std::unordered_map<std::string_view, size_t> places;
  simdjson::dom::parser parser{limits::line_bytes * 2};
  Record record;
  std::bitset<limits::propositions> seen;
  /// Most traces repeat a few short lines, which need not be parsed again.
  std::array<std::pair<std::string, std::bitset<limits::propositions>>, 1024> recent;
  std::optional<double> first_time;
  /// By the guest's counter, and by the console's clock.
  std::array<Duration, 2> latest_times{Duration::min(), Duration::min()};

  void set(std::string_view name) {
    if (const auto place = places.find(name); place != places.end())
      record.propositions.set(place->second);
  }

  void read_names(simdjson::dom::array names) {
    for (const Element name : names) {
      if (!name.is_string())
        throw InputError(R"(a proposition is a name in quotes, as in ["request", "busy"])");
      set(name.get_string().value_unsafe());
    }
  }

  void read_time(Element element) {
    double seconds = 0;
    if (element.get(seconds) != simdjson::SUCCESS ||
        std::abs(seconds - first_time.value_or(seconds)) > 1e9)
      throw InputError(R"("time" is a number of seconds)");
    first_time = first_time.value_or(seconds);
    // A double holds the time since 1970 to a quarter of a microsecond.
    const Duration time =
        std::abs(seconds) < 1e8
            ? from_seconds(seconds - *first_time)
            : std::chrono::round<std::chrono::microseconds>(from_seconds(seconds - *first_time));
    Duration& latest = latest_times.at(record.is_on_run_clock() ? 1 : 0);
    if (time < latest)
      throw InputError("the time goes back; sort the trace by time");
    latest = record.time = time;
    record.is_timed = true;
  }

  void read_event(simdjson::dom::object fields, std::string_view name) {
    const auto kind = from_name<Record::Kind>(name);
    if (!kind)
      throw InputError(
          fmt::format("there is no event '{}'; {}", clip(name, 60),
                      suggest(name, {names<Record::Kind>.begin(), names<Record::Kind>.end()})));
    const auto field = [&]<class Value>(const char* key, Value fallback) {
      const auto found = fields[key];
      if (found.error() == simdjson::SUCCESS && found.get(fallback) != simdjson::SUCCESS)
        throw InputError(R"("id" and "value" are whole numbers, and "name" is a text)");
      return fallback;
    };
    record.kind = *kind;
    record.text = field("name", std::string_view());
    record.id = static_cast<uint32_t>(field("id", int64_t{id_of_name(record.text)}));
    record.value = field("value", int64_t{kind == Record::Kind::start ? hook::all : 0});
    if (kind == Record::Kind::stage)
      record.id = specification->place_of_stage(record.text);
    if (kind == Record::Kind::console)
      record.matches = match_patterns(patterns, {.text = record.text});
  }

  void read_object(simdjson::dom::object fields) {
    if (std::string_view name; has_events && fields["event"].get(name) == simdjson::SUCCESS)
      read_event(fields, name);
    for (const auto [key, value] : fields) {
      if (key == "time")
        read_time(value);
      else if (record.kind != Record::Kind::propositions)
        continue;
      else if (key == "true" && value.is_array())
        read_names(value.get_array().value_unsafe());
      else if ((key == "true" || key == "event") && value.is_string())
        set(value.get_string().value_unsafe());
      else if (value.is_bool() && value.get_bool().value_unsafe())
        set(key);
      else if (!value.is_bool() && (places.contains(key) || value.is_array()))
        throw InputError(fmt::format(
            R"(cannot tell what "{}" says; write {{"time": 0.5, "true": ["request"]}}, or give each name true or false)",
            clip(key, 60)));
    }
  }
};

JsonTrace::JsonTrace(const Specification& specification, bool has_events)
    : state_(new State{&specification,
                       has_events,
                       {specification.patterns.begin(), specification.patterns.end()}}) {
  for (const std::string& name : specification.propositions)
    state_->places.emplace(name, state_->places.size());
}

JsonTrace::~JsonTrace() = default;

const Record& JsonTrace::read(std::string_view line, uint64_t number) {
  Record& record = state_->record;
  record.kind = Record::Kind::propositions;
  record.is_timed = false;
  record.line = number;
  record.propositions.reset();
  record.matches.clear();
  auto* known =
      line.size() < 100 && line.starts_with('[')
          ? &state_->recent.at(std::hash<std::string_view>{}(line) % state_->recent.size())
          : nullptr;
  if (known != nullptr && known->first == line) {
    record.propositions = known->second;
    return record;
  }
  State::Element element;
  const bool is_json =
      state_->parser.parse(line.data(), line.size(), false).get(element) == simdjson::SUCCESS;
  if (is_json && element.is_array() && !state_->has_events)
    state_->read_names(element.get_array().value_unsafe());
  else if (is_json && element.is_object())
    state_->read_object(element.get_object().value_unsafe());
  else if (!state_->has_events)
    throw InputError(
        R"(this is no step of a trace; write one JSON array a line, such as ["request", "busy"] or [])");
  if (state_->has_events && record.kind == Record::Kind::propositions)
    throw InputError(
        R"(this is no event; write one JSON object a line, as in {"event": "run", "time": 0.25, "name": "a"})");
  if (known != nullptr)
    *known = {std::string(line), record.propositions};
  state_->seen |= record.propositions;
  return record;
}

std::vector<std::string> JsonTrace::unseen() const {
  std::vector<std::string> result;
  for (size_t i = 0; i < state_->specification->propositions.size(); ++i)
    if (!state_->seen[i])
      result.push_back(state_->specification->propositions[i]);
  return result;
}

} // namespace bootfarm
