#include "host/trace_file.hpp"

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/console/console_parser.hpp"
#include "parsers/console/saved_log.hpp"
#include "parsers/temporal/json_trace.hpp"

namespace bootfarm {
namespace {

class JsonLines {
public:
  JsonLines(const fs::path& path, const Specification& specification, bool has_events,
            const TraceSink& sink)
      : name_(path), trace_(specification, has_events), sink_(&sink) {}

  void feed(std::string_view bytes) {
    const size_t size = buffer_.append(bytes).size();
    buffer_.append(JsonTrace::padding, ' ');
    std::string_view rest(buffer_.data(), size);
    for (size_t end = rest.find('\n', size - bytes.size()); end != std::string_view::npos;
         end = rest.find('\n')) {
      take(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > limits::line_bytes)
      refuse(rest, line_ + 1, "the line is longer than 1 MiB; write one step a line");
    buffer_.resize(size);
    buffer_.erase(0, size - rest.size());
  }

  const JsonTrace& trace() const { return trace_; }

private:
  [[noreturn]] void refuse(std::string_view line, uint64_t number, std::string_view cause) const {
    if (trim(line).find('\r') != std::string_view::npos)
      cause = "its lines end with CR alone; save it with LF or CRLF";
    throw InputError(fmt::format("{}:{}: {}", name_, number, cause));
  }

  void take(std::string_view line) {
    if (++line_ == 1)
      line = without_bom(line);
    if (!line.starts_with('[') && (trim(line).empty() || line.starts_with('#')))
      return;
    const Record* record = nullptr;
    try {
      record = &trace_.read(line, line_);
    } catch (const InputError& error) {
      refuse(line, line_, error.what());
    }
    // A trace that is written by other means need not say which hooks it has.
    if (!std::exchange(has_begun_, true) && record->kind != Record::Kind::start)
      sink_->record({.kind = Record::Kind::start, .value = hook::all, .line = line_});
    sink_->record(*record);
  }

  std::string name_;
  JsonTrace trace_;
  const TraceSink* sink_;
  std::string buffer_;
  uint64_t line_ = 0;
  bool has_begun_ = false;
};

enum class TraceForm : uint8_t { unknown, json, console, memory };

TraceForm form_of(std::string_view head, bool is_file) {
  // Also what only comes close, which then gets a message with its line.
  static const Pattern json(R"(^\x{feff}?(?:[\s\[]|(?:#|//|```)[^\n]*\n)*\{[^}]*(?i:"event"))");
  // A stream cannot be searched to its end.
  if (head.starts_with("bootfarm trace") ||
      (is_file && head.find(std::string(4, '\0')) != std::string_view::npos))
    return TraceForm::memory;
  return json.matches(head) ? TraceForm::json : TraceForm::console;
}

} // namespace

std::vector<std::string> read_trace(const fs::path& path, const ConsoleRules& rules,
                                    bool has_propositions, const TraceSink& sink) {
  TraceForm form = has_propositions ? TraceForm::json : TraceForm::unknown;
  JsonLines json(path, *rules.profile.specification, !has_propositions, sink);
  SavedLog log(rules);
  ConsoleParser parser(rules, false);
  std::string memory;
  const auto parse = [&](const Stream& stream) {
    for (const Event& event : parser.parse(stream).events)
      sink.event(event);
  };
  bool is_first = true;
  const bool is_file = fs::is_regular_file(path);
  (is_file ? read_decompressed : read_pieces)(path, [&](std::string_view bytes) {
    if (std::exchange(is_first, false) && is_utf16(bytes))
      throw InputError(path.string() + " is UTF-16; save it as UTF-8");
    if (form == TraceForm::unknown)
      form = form_of(bytes, is_file);
    if (form == TraceForm::json)
      json.feed(bytes);
    else if (form == TraceForm::console)
      parse(log.feed(bytes));
    else if (memory.append(bytes).size() > limits::dump_bytes)
      throw InputError(
          fmt::format("{} is binary data of more than {} MiB; dump bootfarm_trace alone",
                      path.string(), limits::dump_bytes / limits::mib));
    sink.caught_up();
  });
  if (form == TraceForm::json) {
    json.feed("\n");
    return json.trace().unseen();
  }
  // A noisy serial line has zeros too.
  if (!read_dump(memory, sink.record)) {
    parse(log.feed(memory));
    parse(log.finish());
  }
  return {};
}

} // namespace bootfarm
