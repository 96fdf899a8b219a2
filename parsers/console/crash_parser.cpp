#include "parsers/console/crash_parser.hpp"

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

// How far a panic may lie behind the report that caused it, and an aftermath behind its report.
constexpr size_t lines_to_panic = 300;
constexpr size_t lines_to_aftermath = 10;
constexpr size_t lines_of_registers = 60;
// The kernel prints a report in one go. A loaded host may pause it, so we wait longer while the
// signature is still open.
constexpr Duration excerpt_patience = 200ms;
constexpr Duration signature_patience = 1s;
constexpr Duration longest_wait = 5s;

/// The task in a prefix such as "[ 1.5][  T12] ". A CPU's prefix names none.
std::string_view caller_of(const Line& line) {
  const std::string_view prefix = line.text.substr(0, line.from_kernel ? line.restart : 0);
  const std::string_view rest = prefix.substr(std::min(prefix.find('T'), prefix.size()));
  return rest.substr(0, rest.find(']'));
}

bool is_fatal_signal(const Headline& headline) {
  return headline.has(fatal_signal);
}

std::string_view program_in(std::string_view signature) {
  return signature.substr(0, signature.find(": "));
}

/// A shell calls the death of a program in an oops a segmentation fault.
bool is_same_trouble(FindingKind aftermath, FindingKind report) {
  return aftermath == report || (aftermath == FindingKind::crash &&
                                 (report == FindingKind::oops || report == FindingKind::bug));
}

} // namespace

const ConsoleRules::Ban* CrashParser::find_ban(const Line& line, size_t stage) const {
  if (!rules_->ban_filter.may_match(line))
    return nullptr;
  for (const auto& ban : rules_->bans) {
    const bool applies =
        !ban.stage || (*ban.stage >= stage && *ban.stage <= rules_->profile.last_awaited(stage));
    const auto match = applies ? line.find(ban.pattern) : std::nullopt;
    if (match && !input_->is_echo(line, ban.pattern, *match))
      return &ban;
  }
  return nullptr;
}

bool CrashParser::is_replay(const Line& line) {
  if (!line.kernel_time || stamped_headlines_.size() >= limits::findings_per_log)
    return false;
  const bool seen = !stamped_headlines_.insert(std::hash<std::string_view>{}(line.text)).second;
  return seen && *line.kernel_time < newest_kernel_time_;
}

void CrashParser::forget_boot() {
  stamped_headlines_.clear();
  newest_kernel_time_ = {};
  panicked_ = false;
  earlier_.reset();
  crashed_program_.clear();
  signal_line_.reset();
  last_lines_.clear();
}

bool CrashParser::is_taken_in(const Line& line, const Headline& headline) {
  if (!headline.has(may_continue))
    return false;
  if (headline.kind == FindingKind::panic)
    return std::exchange(panicked_, false);
  const auto report = std::ranges::find(open_, headline.dialect,
                                        [](const Report& open) { return open.headline.dialect; });
  if (report == open_.end() ||
      report->lines >= std::max(limits::excerpt_lines, headline.dialect->read_stack != nullptr
                                                           ? 0
                                                           : headline.dialect->detail_lines))
    return false;
  // An allowed error of a file system does not excuse the different ones that follow it.
  if (report->allowed && headline.kind == FindingKind::fs_error)
    return false;
  const auto continues = headline.dialect->continues;
  if (continues != nullptr &&
      !continues(report->headline.kind, report->finding.signature, report->taken_in))
    return false;
  ++report->taken_in;
  if (is_death(headline.kind) && allows(line))
    excuse(*report);
  return true;
}

/// A shell tells of each fatal signal once more, behind the kernel's register dump.
bool CrashParser::pairs_with_signal(const Line& line, const Headline& headline) {
  if (!headline.has(aftermath) || headline.kind != FindingKind::crash)
    return false;
  const bool is_signal = is_fatal_signal(headline);
  const auto told =
      std::exchange(signal_line_, is_signal ? std::optional(line.number) : std::nullopt);
  return !is_signal && told && line.number - *told <= lines_of_registers;
}

bool CrashParser::is_aftermath(const Line& line, const Headline& headline) const {
  return headline.has(aftermath) && std::ranges::any_of(last_lines_, [&](const auto& last) {
           return is_same_trouble(headline.kind, last.first) &&
                  line.number - last.second <= lines_to_aftermath;
         });
}

/// A death may be the guest's last bytes, with no line end ever to come.
void CrashParser::observe_unfinished(const Line& line, Headline headline, Progress progress) {
  const bool is_closing_line =
      headline.kind == FindingKind::panic ? headline.has(may_continue) : !open_.empty();
  if (line.state == Line::State::resting && is_death(headline.kind) && !is_closing_line &&
      !input_->is_echo(line, *headline.pattern, headline.span) &&
      std::exchange(unfinished_death_, line.id) != line.id)
    open(line, std::move(headline), nullptr, progress);
}

void CrashParser::observe(const Line& line, std::optional<Headline> headline, Progress progress) {
  awaited_stage_ = progress.awaited_stage;
  if (!line.finished())
    return headline ? observe_unfinished(line, std::move(*headline), progress) : void();
  note_time(line);
  const auto* ban = find_ban(line, progress.awaited_stage);
  if (headline &&
      (input_->is_echo(line, *headline->pattern, headline->span) || !add_cause(*headline)))
    headline.reset();
  if (line.id == unfinished_death_) {
    if (headline && !open_.empty())
      open_.back().finding.signature = headline->title;
  } else if ((headline || ban != nullptr) && !is_replay(line)) {
    if (headline && (is_taken_in(line, *headline) || pairs_with_signal(line, *headline) ||
                     is_aftermath(line, *headline)))
      headline.reset();
    // What an open failure goes on to print is part of it. A fatal signal stays open for longer.
    if (!headline && ban != nullptr &&
        (!out_->is_waiting() || std::ranges::any_of(open_, is_fatal_signal, &Report::headline)))
      headline = {ban->name.empty() ? FindingKind::forbidden : FindingKind::rule,
                  normalise(line.message())};
    if (headline)
      open(line, std::move(*headline), ban, progress);
  }
  if (open_.empty())
    return;
  for (Report& report : open_)
    follow(report, line, is_fatal_signal(report.headline) && report.lines > 0 ? nullptr : ban);
  close_finished();
}

bool CrashParser::is_consequence(const Line& line, const Headline& panic) const {
  return earlier_ && line.number - earlier_->line <= lines_to_panic &&
         line.last_arrival().earliest() - earlier_->last_line <= signature_patience &&
         panic.dialect->is_consequence != nullptr &&
         panic.dialect->is_consequence(panic.title, earlier_->excerpt);
}

/// False if the headline is none without a cause.
bool CrashParser::add_cause(Headline& headline) const {
  if (!headline.has(seek_cause) && !headline.has(need_cause))
    return true;
  for (const std::string_view above : diagnosis_->messages_above(headline.has(need_cause) ? 10 : 3))
    for (const auto& [pattern, title, rules] : headline.dialect->causes)
      if (const auto groups = Pattern::built_in(pattern).groups(trim_end(above)); !groups.empty()) {
        headline.title = fill_title(title, groups, rules, headline.title);
        return true;
      }
  return !headline.has(need_cause);
}

void CrashParser::open(const Line& line, Headline headline, const ConsoleRules::Ban* ban,
                       Progress progress) {
  const bool panic = headline.kind == FindingKind::panic;
  for (Report& report : open_) {
    report.is_over = panic || report.headline.dialect == headline.dialect;
    if (headline.has(replaces_signal) && is_fatal_signal(report.headline)) {
      report.is_over = true;
      excuse(report);
    }
  }
  close_finished();
  panicked_ = panicked_ || (panic && !headline.has(may_continue));
  Report report{.finding = {headline.kind, line.number, headline.title},
                // Only a stage that plans a reset can wave the kernel's panic through, unless it is
                // surely a program's quotation.
                .allowed = (allows(line) && (!panic || (kernel_is_marked_ && !line.from_kernel))) ||
                           (panic && rules_->stage_allows(line, awaited_stage_, true)) ||
                           (headline.has(need_cause) && allows({.text = headline.title})),
                .needs_detail = headline.has(seek_detail),
                .is_named = ban != nullptr && !ban->name.empty(),
                .opened = line.last_arrival(),
                .is_timed = line.last_arrival().exact,
                .waits_from = line.last_arrival().at,
                .last_line = line.last_arrival().at};
  if (report.is_named) {
    report.finding.signature = ban->name;
    report.needs_detail = false;
  }
  if (headline.dialect != nullptr && headline.dialect->read_stack != nullptr) {
    report.stack = headline.dialect->read_stack(headline.kind);
    report.is_stamped = line.from_kernel;
    report.caller = caller_of(line);
    report.taken_in = headline.has(may_continue) ? 1 : 0;
  }
  if (!report.allowed && (ban != nullptr || rules_->fails_on(headline.kind))) {
    const bool is_panic = panic || (is_death(headline.kind) && !report.is_named);
    report.failure = out_->push_unsigned(
        report.opened, line.number,
        {.failure_class = is_panic         ? FailureClass::panic
                          : ban != nullptr ? ban->failure_class
                                           : FailureClass::forbidden_message,
         .follows_report = panic && is_consequence(line, headline),
         .may_be_leftover = progress.may_be_leftover && !is_death(headline.kind)});
  }
  if (headline.kind == FindingKind::crash && !headline.has(aftermath)) {
    crashed_program_ = program_in(headline.title);
    crash_line_ = line.number;
  }
  report.headline = std::move(headline);
  open_.push_back(std::move(report));
}

void CrashParser::excuse(Report& report) {
  report.allowed = true;
  if (const auto place = std::exchange(report.failure, std::nullopt))
    out_->withdraw(*place);
}

void CrashParser::add_details(Report& report, const Line& line) {
  std::string& signature = report.finding.signature;
  const std::string_view message = trim_end(line.message());
  bool has_detail = false;
  if (const auto function =
          report.stack && report.needs_detail ? report.stack(message) : std::nullopt) {
    signature += " in " + *function;
    report.needs_detail = false;
    has_detail = true;
  }
  const auto& details = report.headline.dialect->details;
  for (size_t i = 0; i < details.size() && !has_detail; ++i) {
    const auto& [pattern, title, rules] = details[i];
    const bool changes_title = title != nullptr && std::string_view(title) != "{}";
    const bool is_wanted =
        (!changes_title || (report.needs_detail && (report.details >> i & 1U) == 0)) &&
        ((rules & after_previous) == 0 || (report.details >> (i - 1) & 1U) != 0);
    const auto groups =
        is_wanted ? Pattern::built_in(pattern).groups(message) : std::vector<std::string_view>{};
    if (groups.empty())
      continue;
    if (title == nullptr) {
      report.is_over = true;
      return excuse(report);
    }
    report.details |= 1U << i;
    if (!changes_title)
      return;
    signature = fill_title(title, groups, rules, signature);
    report.needs_detail = (rules & last_detail) == 0;
    has_detail = true;
  }
  const bool is_told_already = is_fatal_signal(report.headline) &&
                               program_in(signature) == crashed_program_ &&
                               line.number - crash_line_ <= lines_of_registers;
  // Users know a report by the unit or the function, which its headline may lack.
  if (has_detail && report.headline.kind != FindingKind::panic && (is_told_already || allows(line)))
    excuse(report);
}

void CrashParser::follow(Report& report, const Line& line, const ConsoleRules::Ban* ban) {
  static const Dialect plain;
  const Headline& headline = report.headline;
  const Dialect& dialect = headline.dialect != nullptr ? *headline.dialect : plain;
  // What a program or another task prints in the midst of a kernel's report is no part of it.
  const std::string_view caller = report.caller.empty() ? "" : caller_of(line);
  if ((report.is_stamped && !line.from_kernel) || (!caller.empty() && caller != report.caller))
    return;
  if (ban != nullptr && !ban->name.empty() && !report.stack &&
      !std::exchange(report.is_named, true)) {
    report.finding.signature = ban->name;
    report.needs_detail = false;
  }
  if (headline.dialect != nullptr)
    add_details(report, line);
  if (++report.lines <= limits::excerpt_lines)
    report.finding.excerpt.append(clip(line.text, 200)).append("\n");
  report.last_line = line.last_arrival().at;
  if (!headline.has(aftermath))
    last_lines_[headline.kind] = line.number;
  report.is_over =
      report.is_over ||
      report.lines >= (report.needs_detail ? dialect.detail_lines : dialect.excerpt_lines) ||
      (dialect.last_line != nullptr &&
       Pattern::built_in(dialect.last_line).matches(line.message()));
}

Duration CrashParser::Report::patience() const {
  return std::min(last_line + (needs_detail ? signature_patience : excerpt_patience),
                  waits_from + longest_wait);
}

std::optional<Duration> CrashParser::patience() const {
  std::optional<Duration> first;
  for (const Report& report : open_)
    first = std::min(report.patience(), first.value_or(Duration::max()));
  return first;
}

void CrashParser::regain_time(Duration now) {
  for (Report& report : open_)
    if (!report.is_timed) {
      report.waits_from = report.last_line = now;
      report.is_timed = true;
    }
}

void CrashParser::close(Duration due_by) {
  for (Report& report : open_)
    report.is_over = report.patience() <= due_by;
  close_finished();
}

void CrashParser::close_finished() {
  for (Report& report : open_) {
    if (!report.is_over || report.allowed)
      continue;
    Finding& finding = report.finding;
    finding.signature = clip(finding.signature, limits::signature_bytes);
    if (report.failure) {
      event::Failure& failure = out_->failure_at(*report.failure);
      failure.signature = finding.signature;
      failure.excerpt = finding.excerpt;
      out_->release(*report.failure);
    }
    const uint64_t line = finding.line;
    if (finding.kind != FindingKind::panic && report.stack && rules_->fails_on(finding.kind))
      earlier_ = {line, report.last_line, finding.excerpt};
    out_->push(report.opened, line, event::Found{std::move(finding)});
  }
  std::erase_if(open_, [](const Report& report) { return report.is_over; });
}

} // namespace bootfarm
