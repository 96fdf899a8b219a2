#include <unistd.h>

#include <fmt/core.h>

#include <fmt/format.h>
#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/campaign/console_codec.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/console/collected_lines.hpp"
#include "parsers/console/escape_filter.hpp"
#include "workflows/follow.hpp"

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
      // Nobody is there to be answered, and the filter waits until this is taken.
      filter_.take_answer();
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

/// Prints the part of a stream that is the console.
class ConsolePrinter {
public:
  explicit ConsolePrinter(const LogArguments& arguments)
      : is_plain_(arguments.times || (!arguments.raw && isatty(STDOUT_FILENO) != 0)),
        plain_(arguments.times) {}

  /// From the first line up to, and without, the second.
  void keep_to(uint64_t first_line, uint64_t end_line) { lines_ = {first_line, end_line}; }

  void add(const StreamItem& item) {
    const std::string text = sifter_.sift(item);
    for (std::string_view rest = text; !rest.empty();) {
      const auto piece = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      if (line_ >= lines_.first && line_ < lines_.second)
        is_plain_ ? plain_.add(piece, item.stamp.at) : print(piece);
      line_ += piece.ends_with('\n') ? 1 : 0;
      rest.remove_prefix(piece.size());
    }
  }

  void finish() { plain_.finish(); }

private:
  bool is_plain_;
  PlainPrinter plain_;
  StreamSifter sifter_;
  uint64_t line_ = 1;
  std::pair<uint64_t, uint64_t> lines_{1, UINT64_MAX};
};

void print_collected(const CampaignFolder& folder, const RunRecord& record,
                     const LogArguments& arguments) {
  StreamSifter sifter;
  read_console(folder.console_file(), record.console, [&](const Stream& block) {
    for (const StreamItem& item : block)
      sifter.sift(item);
  });
  const auto& names = sifter.names();
  const auto name = std::ranges::find(names, arguments.file);
  if (name == names.end() && !names.empty())
    throw InputError(fmt::format("--file: run {} collected no '{}'; use one of: {}", record.run,
                                 arguments.file.value(), fmt::join(names, ", ")));
  const auto text = names.empty() ? std::nullopt : sifter.file(name - names.begin());
  if (!text)
    throw InputError(fmt::format(
        "--file: nothing was collected under that name from run {}; that takes a [collect] for its "
        "verdict, a shell that still answered, and a command that ended",
        record.run));
  print(!arguments.raw && isatty(STDOUT_FILENO) != 0 ? printable(*text) : *text);
}

Exit follow(const LogArguments& arguments, std::optional<uint64_t> run) {
  if (arguments.file || arguments.boot)
    throw InputError("--file and --boot are for a run that has ended; leave out --follow");
  std::optional<ConsolePrinter> printer;
  const auto end_run = [&] {
    if (printer)
      printer->finish();
  };
  follow_consoles(arguments.folder, run,
                  {[&](uint64_t next) {
                     end_run();
                     say(fmt::format("== run {} ==", next));
                     printer.emplace(arguments);
                   },
                   [&](const StreamItem& item) {
                     printer.value().add(item);
                     fflush(stdout);
                   }});
  end_run();
  return Exit::success;
}

} // namespace

Exit log_command(const LogArguments& arguments) {
  const auto given = integer_flag("RUN", arguments.run, 1, limits::runs);
  if (arguments.follow)
    return follow(arguments, given);
  if (!given)
    throw InputError("give a run's number, as in: bootfarm log " + shell_path(arguments.folder) +
                     " 1");
  const uint64_t run = *given;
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

  if (arguments.file) {
    print_collected(folder, *record, arguments);
    return Exit::success;
  }
  ConsolePrinter printer(arguments);
  const auto& starts = record->outcome.boot_lines;
  if (const auto boot = integer_flag("--boot", arguments.boot, 1, starts.size() + 1))
    printer.keep_to(*boot > 1 ? starts[*boot - 2] : 1,
                    *boot <= starts.size() ? starts[*boot - 1] : UINT64_MAX);
  read_console(folder.console_file(), record->console, [&](const Stream& block) {
    for (const StreamItem& item : block)
      printer.add(item);
  });
  printer.finish();
  return Exit::success;
}

} // namespace bootfarm
