#include "parsers/console/crash_parser.hpp"

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

// How far a panic may lie behind the report that caused it.
constexpr size_t lines_to_panic = 300;
// The kernel prints a report in one go. A loaded host may pause it, so we wait longer while the
// signature is still open.
constexpr Duration excerpt_patience = 200ms;
constexpr Duration signature_patience = 1s;
constexpr Duration longest_wait = 5s;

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
  const Dialect* dialect = report_ ? report_->headline.dialect : nullptr;
  if (dialect == nullptr || dialect->continues == nullptr ||
      !dialect->continues(report_->headline, headline))
    return false;
  // A report has one such headline, near its top. Any other is the next report's.
  return !headline.may_continue || (report_->lines < limits::excerpt_lines &&
                                    !std::exchange(report_->had_second_headline, true));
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

bool CrashParser::is_consequence(const Line& line, const Headline& panic) const {
  return earlier_ && line.number - earlier_->line <= lines_to_panic &&
         line.last_arrival().earliest() - earlier_->last_line <= signature_patience &&
         panic.dialect->is_consequence != nullptr &&
         panic.dialect->is_consequence(panic.title, earlier_->excerpt);
}

void CrashParser::open(const Line& line, Headline headline, const ConsoleRules::Ban* ban) {
  close();
  const bool panic = headline.kind == FindingKind::panic;
  panicked_ = panicked_ || (panic && !headline.may_continue);
  Report report{
      .finding = {headline.kind, line.number, headline.title},
      // No profile can wave a panic through, unless it is surely a program's quotation.
      .allowed = rules_->allows(line) && (!panic || (kernel_is_marked_ && !line.from_kernel)),
      .had_second_headline = headline.may_continue,
      .opened = line.last_arrival(),
      .last_line = line.last_arrival().at};
  if (ban != nullptr && !ban->name.empty()) {
    report.finding.signature = ban->name;
    headline.needs_detail = false;
  }
  if (!report.allowed && (ban != nullptr || rules_->fails_on(headline.kind))) {
    const auto banned_as = ban != nullptr ? ban->failure_class : FailureClass::forbidden_message;
    out_->push_unsigned(report.opened, line.number, panic ? FailureClass::panic : banned_as,
                        panic && is_consequence(line, headline));
  }
  report.headline = std::move(headline);
  report_ = std::move(report);
}

void CrashParser::follow(const Line& line) {
  static const Dialect plain;
  Report& report = *report_;
  Headline& headline = report.headline;
  const Dialect& dialect = headline.dialect != nullptr ? *headline.dialect : plain;
  if (auto signature = headline.needs_detail
                           ? dialect.add_detail(report.finding.signature, line.message())
                           : std::nullopt) {
    report.finding.signature = std::move(*signature);
    headline.needs_detail = false;
    // Users know a report by the unit or the function, which its headline may lack.
    report.allowed = report.allowed || rules_->allows(line);
    if (report.allowed)
      out_->withdraw();
  }
  if (++report.lines <= limits::excerpt_lines)
    report.finding.excerpt.append(clip(line.text, 200)).append("\n");
  report.last_line = line.last_arrival().at;

  if (report.lines >= (headline.needs_detail ? dialect.detail_lines : dialect.excerpt_lines) ||
      (dialect.ends_report != nullptr && dialect.ends_report(line.message())))
    close();
}

std::optional<Duration> CrashParser::patience() const {
  if (!report_)
    return std::nullopt;
  const bool is_signed = !report_->headline.needs_detail;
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
  if (finding.kind != FindingKind::panic && !report_->allowed && rules_->fails_on(finding.kind))
    earlier_ = {line, report_->last_line, finding.excerpt};
  if (!report_->allowed)
    out_->push(report_->opened, line, event::Found{std::move(finding)});
  report_.reset();
}

} // namespace bootfarm
