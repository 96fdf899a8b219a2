#include "parsers/console/crash_parser.hpp"

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

using Sequel = Headline::Sequel;

// An arm32 oops can dump this many lines of registers and memory before its stack.
constexpr size_t longest_report = 150;
// The kernel prints a report in one go. A loaded host may pause it, so we wait longer while the
// signature is still open.
constexpr Duration excerpt_patience = 200ms;
constexpr Duration signature_patience = 1s;
constexpr Duration longest_wait = 5s;

bool is_systemds(FindingKind kind) {
  return kind >= FindingKind::unit_failed && kind <= FindingKind::emergency;
}

} // namespace

const ConsoleRules::Ban* CrashParser::find_ban(const Line& line, size_t stage) const {
  for (const auto& ban : rules_->bans) {
    const auto match = ban.stage.value_or(stage) == stage ? line.find(ban.pattern) : std::nullopt;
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
}

bool CrashParser::continues(const Headline& headline) {
  if (headline.kind == FindingKind::panic)
    return headline.may_continue && std::exchange(panicked_, false);
  if (!report_)
    return false;
  const FindingKind open = report_->headline.kind;
  // systemd says the same to the console and to the kernel's log.
  if (is_systemds(open))
    return headline.title == report_->headline.title;
  // BUG() traps, and so goes on as an oops. The reports that merely say "BUG:" do not.
  return headline.may_continue &&
         (open == FindingKind::oops || report_->headline.title.starts_with("kernel BUG")) &&
         report_->lines < limits::excerpt_lines &&
         !std::exchange(report_->had_sequel_headline, true);
}

void CrashParser::observe(const Line& line, bool suspect, size_t stage) {
  // A panic may be the guest's last bytes, with no line end ever to come.
  if (!line.finished()) {
    auto headline = line.state == Line::State::resting ? read_headline(line) : std::nullopt;
    if (headline && headline->kind == FindingKind::panic && !headline->may_continue &&
        std::exchange(unfinished_panic_, line.id) != line.id)
      open(line, std::move(*headline), nullptr);
    return;
  }
  kernel_is_marked_ = kernel_is_marked_ || line.from_kernel;
  if (line.kernel_time)
    newest_kernel_time_ = std::max(newest_kernel_time_, *line.kernel_time);
  auto headline = suspect ? read_headline(line) : std::nullopt;
  if (headline && input_->is_echo(line, *headline->pattern, headline->span))
    headline.reset();
  const auto* ban = suspect ? find_ban(line, stage) : nullptr;
  if (headline && line.id == unfinished_panic_) {
    if (report_)
      report_->finding.signature = headline->title;
  } else if (headline && continues(*headline)) {
    headline.reset();
  }
  if (line.id != unfinished_panic_ && (headline || ban != nullptr) && !is_replay(line)) {
    // What an open failure goes on to print is part of it.
    if (!headline && !out_->is_waiting())
      headline = {ban->name.empty() ? FindingKind::forbidden : FindingKind::rule,
                  normalise(line.message())};
    if (headline)
      open(line, std::move(*headline), ban);
  }
  if (report_)
    follow(line);
}

bool CrashParser::is_consequence(const Line& line, std::string_view panic) const {
  // The panics that the kernel calls from within a report, and the death of an init that oopsed.
  static const Pattern caused(
      R"(^(?:Fatal exception|Attempted to kill the idle task|Aiee, killing|softlockup: hung tasks)"
      R"(|hung_task: blocked tasks|Hard LOCKUP|RCU Stall|(?:\w+: )?panic_on_\w+ set|kasan\.fault=panic)"
      R"(|scheduling while atomic|.*: Fatal exception))");
  const bool killed_init = panic.starts_with("Attempted to kill init! exitcode=0xb");
  return earlier_ && line.number - earlier_->line <= 2 * longest_report &&
         line.last_arrival().earliest() - earlier_->last_line <= signature_patience &&
         (killed_init ? !earlier_->is_of_another_task : caused.matches(panic));
}

void CrashParser::open(const Line& line, Headline headline, const ConsoleRules::Ban* ban) {
  close();
  const bool panic = headline.kind == FindingKind::panic;
  panicked_ = panicked_ || (panic && !headline.may_continue);
  Report report{
      .finding = {headline.kind, line.number, headline.title},
      // No profile can wave a panic through, unless it is surely a program's quotation.
      .allowed = rules_->allows(line) && (!panic || (kernel_is_marked_ && !line.from_kernel)),
      .had_sequel_headline = headline.may_continue,
      .opened = line.last_arrival(),
      .last_line = line.last_arrival().at};
  if (ban != nullptr && !ban->name.empty()) {
    report.finding.signature = ban->name;
    headline.sequel = Sequel::nothing;
  }
  if (!report.allowed && (ban != nullptr || rules_->fails_on(headline.kind))) {
    const auto banned_as = ban != nullptr ? ban->failure_class : FailureClass::forbidden_message;
    out_->push_unsigned(report.opened, line.number, panic ? FailureClass::panic : banned_as,
                        panic && is_consequence(line, headline.title));
  }
  report.headline = std::move(headline);
  report_ = std::move(report);
}

void CrashParser::follow(const Line& line) {
  static const Pattern last_line(R"(^---\[ end |^={40,}$)");
  static const Pattern unit_hint(R"(See ['"]systemctl status "?([^'"]+))");
  Report& report = *report_;
  Sequel& sequel = report.headline.sequel;
  const FindingKind kind = report.headline.kind;
  const auto hint =
      sequel == Sequel::unit ? unit_hint.groups(line.text) : std::vector<std::string_view>{};
  const auto function =
      sequel == Sequel::function ? telling_function(line.message()) : std::nullopt;
  if (!hint.empty())
    report.finding.signature = "unit failed: " + std::string(hint[1]);
  if (function)
    report.finding.signature += " in " + *function;
  if (function || !hint.empty()) {
    sequel = Sequel::nothing;
    // Users know a report by the unit or the function, which its headline may lack.
    report.allowed = report.allowed || rules_->allows(line);
    if (report.allowed)
      out_->withdraw();
  }
  if (++report.lines <= limits::excerpt_lines)
    report.finding.excerpt.append(clip(line.text, 200)).append("\n");
  report.last_line = line.last_arrival().at;

  const size_t wanted = kind >= FindingKind::unit_failed ? 0 : limits::excerpt_lines;
  const size_t most = sequel == Sequel::unit ? limits::excerpt_lines : longest_report;
  if (report.lines >= (sequel == Sequel::nothing ? wanted : most) ||
      last_line.matches(line.message()))
    close();
}

std::optional<Duration> CrashParser::patience() const {
  if (!report_)
    return std::nullopt;
  const bool is_signed = report_->headline.sequel == Sequel::nothing;
  return std::min(report_->last_line + (is_signed ? excerpt_patience : signature_patience),
                  report_->opened.at + longest_wait);
}

void CrashParser::close() {
  if (!report_)
    return;
  Finding& finding = report_->finding;
  finding.signature = clip(finding.signature, limits::signature_bytes);
  out_->sign(finding.signature, finding.excerpt);
  const uint64_t line = finding.line;
  static const Pattern another_task(R"(\bPID: (?:[02-9]|1\d))");
  if (finding.kind != FindingKind::panic && !report_->allowed && rules_->fails_on(finding.kind))
    earlier_ = {line, report_->last_line, another_task.matches(finding.excerpt)};
  if (!report_->allowed)
    out_->push(report_->opened, line, event::Found{std::move(finding)});
  report_.reset();
}

} // namespace bootfarm
