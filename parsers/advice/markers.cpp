#include "parsers/advice/markers.hpp"

#include "models/text.hpp"
#include "parsers/console/line_assembler.hpp"
#include "parsers/console/tap_line.hpp"

namespace bootfarm {
namespace {

struct Known {
  const char* name;
  const char* marker;
  const char* reason;
  Entry entry = Entry::none;
};

// In causal order: each program here starts the next.
constexpr std::array chain{
    Known{"opensbi", R"(OpenSBI v\d)", "The firmware's banner."},
    Known{"u-boot", R"(U-Boot 20\d\d)", "The boot loader's banner."},
    Known{"handover", R"(Starting kernel \.\.\.)",
          "U-Boot has loaded the kernel, and jumps into it."},
    Known{"kernel", R"(Linux version \d)",
          "The kernel's banner. It shows once the serial driver is up."},
    Known{"init", R"(Run \S+ as init process)", "The kernel starts its first program."},
    Known{"basic", R"(Reached target .*Basic System)",
          "systemd starts no ordinary service before this."},
};

constexpr std::array endings{
    Known{"ready", R"(\S+ login: )", "The login prompt.", Entry::login},
    Known{"ready", "Please press Enter to activate this console", "BusyBox offers a shell.",
          Entry::enter},
    Known{"ready", "Select a language", "The installer's first question."},
    Known{"ready", R"(^(?:\S*[~/]\S* ?|\[\S+@[^\]]+\]|(?:ba)?sh-[\d.]+)?[#$] $)",
          "A shell's prompt.", Entry::shell},
    Known{"ready", "^nsh> ", "NuttX's prompt."},
    Known{"ready", R"((?i)^(?:[\w-]+: |system |boot )?ready[.!]?$)", "The image says so itself."},
};

template <class Visit>
void each_line(const Stream& boot, Visit visit) {
  LineAssembler lines([&](const Line& line) {
    if (line.finished())
      visit(line);
  });
  for (const StreamItem& item : boot) {
    if (item.kind == StreamItem::Kind::bytes)
      lines.feed(item.data, item.stamp);
  }
  lines.show(Line::State::finished);
}

std::optional<uint64_t> first_line(const Stream& boot, const std::string& marker) {
  const Pattern pattern(marker);
  std::optional<uint64_t> found;
  uint64_t count = 0;
  each_line(boot, [&](const Line& line) {
    if (!found && line.find(pattern))
      found = count;
    ++count;
  });
  return found;
}

DraftStage draft(const Known& known) {
  return {{known.name, {known.marker}}, known.reason, false, known.entry};
}

std::optional<DraftStage> guess_ending(const Stream& boot) {
  static const Pattern worrying(
      R"((?i)error|fail|cannot|can't|unable|waiting|not found|initramfs|emergency|=>|Starting|Loading)");
  static const Pattern special(R"([\\^$.|?*+()\[\]{}])");
  static const Pattern number(R"(\d+)");
  std::string last;
  each_line(boot, [&](const Line& line) {
    if (line.from_kernel && line.message().ends_with("as init process"))
      last.clear();
    else if (!line.from_kernel && !trim(line.text).empty())
      last = clip(trim(line.text), 60);
  });
  if (last.size() < 4 || worrying.matches(last))
    return std::nullopt;
  const std::string marker = number.replace(special.replace(last, R"(\\\0)"), R"(\\d+)");
  return DraftStage{{"ready", {marker}},
                    "A guess: the last line that a program printed. Check that it means ready.",
                    true};
}

std::optional<DraftStage> pick_ending(const Stream& boot, const std::optional<std::string>& ready) {
  if (ready)
    return DraftStage{{"ready", {*ready}}, "As given with --ready."};
  for (const Known& known : endings)
    if (first_line(boot, known.marker))
      return draft(known);
  return guess_ending(boot);
}

} // namespace

std::vector<std::string> ready_patterns() {
  std::vector<std::string> patterns;
  patterns.reserve(endings.size());
  for (const Known& known : endings)
    patterns.emplace_back(known.marker);
  return patterns;
}

std::vector<DraftStage> pick_stages(const Stream& boot, const std::optional<std::string>& ready) {
  auto ending = pick_ending(boot, ready);
  const auto end = ending ? first_line(boot, ending->stage.markers.front()) : std::nullopt;
  if (!end)
    return {};
  std::vector<DraftStage> stages;
  std::optional<uint64_t> last;
  for (const Known& known : chain) {
    if (const auto line = first_line(boot, known.marker); line > last && line < end) {
      stages.push_back(draft(known));
      last = line;
    }
  }
  // Before any program has run, the last line is the firmware's, and no sign of readiness.
  if (ending->guessed && !stages.empty() && stages.back().stage.name != "init" &&
      stages.back().stage.name != "basic")
    return {};
  stages.push_back(std::move(*ending));
  return stages;
}

std::optional<std::vector<std::string>> pick_checks(const Stream& boot) {
  TapReader reader;
  bool planned = false;
  std::vector<std::string> passed;
  each_line(boot, [&](const Line& line) {
    const auto tap = reader.read(line);
    if (!tap || tap->indent > 0)
      return;
    planned = planned || tap->kind == event::Tap::Kind::plan;
    if (tap->kind == event::Tap::Kind::ok && tap->directive == event::Tap::Directive::none &&
        !tap->name.empty())
      passed.push_back(tap->name);
  });
  return planned ? std::optional(passed) : std::nullopt;
}

std::optional<std::pair<uint64_t, std::string>> find_cause(const Stream& boot, uint64_t line) {
  // The kernel lists its partitions and file systems between a cause and its panic.
  constexpr uint64_t reach = 60;
  static const Pattern worrying(
      R"((?i)\berror\b|\bfail|cannot|can't|couldn't|unable|not found|no such|invalid|denied|gave up|waiting for)");
  std::optional<std::pair<uint64_t, std::string>> cause;
  uint64_t last = line;
  each_line(boot, [&](const Line& above) {
    if (line > 0 && above.number >= line)
      return;
    last = std::max(line, above.number);
    if (worrying.matches(above.message()))
      cause = {above.number, std::string(clip(trim(above.message()), 200))};
  });
  return cause && last - cause->first <= reach ? cause : std::nullopt;
}

std::vector<std::string> plain_lines(const Stream& boot, uint64_t before_line, Duration until) {
  std::vector<std::string> lines;
  each_line(boot, [&](const Line& line) {
    if (line.number < before_line && line.arrival(1).at <= until)
      lines.emplace_back(line.message());
  });
  return lines;
}

} // namespace bootfarm
