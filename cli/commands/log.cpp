#include <unistd.h>

#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/campaign/console_codec.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/console/escape_filter.hpp"

namespace bootfarm {
namespace {

/// Prints a console line by line, as plain text, since a guest's escapes could drive a terminal.
class PlainPrinter {
public:
  explicit PlainPrinter(bool with_times) : with_times_(with_times) {}

  void add(std::string_view bytes, Duration at) {
    while (!bytes.empty()) {
      started_ = started_.value_or(at);
      const char end = filter_.take_line(bytes, line_);
      if (end == '\n' ? !(after_cr_ && line_.empty()) : end != 0 && !line_.empty())
        print_line();
      if (end != 0) {
        after_cr_ = end == '\r' && (after_cr_ || !started_);
        started_.reset();
      }
    }
  }

  void finish() {
    if (!line_.empty())
      print_line();
  }

private:
  void print_line() {
    if (with_times_)
      print(fmt::format("{:.6f} ", to_seconds(started_.value_or(Duration{}))));
    print(printable(std::exchange(line_, {})) + "\n");
    started_.reset();
  }

  bool with_times_;
  EscapeFilter filter_;
  std::string line_;
  std::optional<Duration> started_;
  bool after_cr_ = false;
};

} // namespace

Exit log_command(const LogArguments& arguments) {
  const uint64_t run = integer_flag("RUN", arguments.run, 1, limits::runs).value();
  const CampaignFolder folder = require_campaign_of(arguments.folder, run);
  const auto record = folder.find_run(run);
  if (!record)
    throw InputError(fmt::format("{} has no run {}; `bootfarm report --format csv` lists its runs",
                                 arguments.folder, run));
  if (record->outcome.verdict == Verdict::error)
    say(fmt::format("run {} ended in an error: {}", run, record->outcome.signature));
  else if (record->console.size == 0)
    throw InputError(fmt::format(
        "run {} passed, and its console was left out to keep within --disk-budget", run));

  const bool plain = arguments.times || (!arguments.raw && isatty(STDOUT_FILENO) != 0);
  PlainPrinter printer(arguments.times);
  read_console(folder.console_file(), record->console, [&](const Stream& block) {
    for (const StreamItem& item : block) {
      if (item.kind == StreamItem::Kind::bytes && plain)
        printer.add(item.data, item.stamp.at);
      else if (item.kind == StreamItem::Kind::bytes)
        print(item.data);
    }
  });
  printer.finish();
  return Exit::success;
}

} // namespace bootfarm
