#include "parsers/console/check_sequence.hpp"

#include <fmt/core.h>

#include <sstream>
#include "parsers/quantities.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

// The journal's dialect reads what this lists. It has the number 0, and the checks count from 1.
constexpr std::string_view list_failed = "systemctl --failed --full --no-legend 2>/dev/null";

} // namespace

void CheckSequence::begin(const Stage& last, GuestShell::Prompt prompt, const Line& line,
                          size_t prompt_end, Duration now, const std::function<void()>& announce) {
  static const Pattern shell(R"([#$] $)");
  has_begun_ = true;
  verify_ = last.echo;
  // With no check, only the look of the prompt says that there is a shell.
  has_asked_ =
      profile_->shell_checks() == 0 &&
      (last.types() || (last.run.empty() && (line.finished() || !shell.matches(line.text))));
  if (auto job = go_on(line.arrival(prompt_end), line.number, announce))
    shell_->start(std::move(*job), prompt, line, prompt_end, now);
}

bool CheckSequence::is_skipped(size_t check) const {
  const size_t first = profile_->recovery ? profile_->power_cut.value().verify.size() : SIZE_MAX;
  return check >= first && check < count() && !has_promise(check - first);
}

event::CheckEnded CheckSequence::end_check(std::optional<unsigned> status, std::string excerpt,
                                           std::string last_words) {
  const size_t check = check_++;
  return {check, profile_->stages.size() + check, status, std::move(excerpt),
          std::move(last_words)};
}

/// Gives the next job for the shell, if there is one.
std::optional<GuestShell::Job> CheckSequence::go_on(const Stamp& stamp, uint64_t line,
                                                    const std::function<void()>& announce) {
  std::vector<event::CheckEnded> skipped;
  while (is_skipped(check_))
    skipped.emplace_back(end_check(0, {}, {})).is_skipped = true;
  const bool has_shell_check = check_ < profile_->shell_checks();
  const bool asks = !has_shell_check && !std::exchange(has_asked_, true) && wants_services_;
  // Before the last step, which would else be the run's pass.
  if (asks)
    out_->push(stamp, line, event::ServicesQuestion{is_asking_ = true});
  announce();
  for (event::CheckEnded& ended : skipped)
    out_->push(stamp, line, std::move(ended));
  if (awaits_probe())
    out_->push(stamp, line, event::ProbeDue{check_ - profile_->shell_checks()});
  if (has_shell_check)
    return {{std::to_string(check_ + 1), profile_->checks->commands[check_].command, verify_}};
  return asks ? std::optional(GuestShell::Job{"0", std::string(list_failed), verify_})
              : std::nullopt;
}

void CheckSequence::take_result(const GuestShell::Result& result, const Line& line, Duration now) {
  if (result.job == "0")
    return out_->push(line.last_arrival(), line.number,
                      event::ServicesQuestion{is_asking_ = false});
  event::CheckEnded ended = end_check(result.status, result.excerpt, result.last_words);
  if (auto job = go_on(line.last_arrival(), line.number,
                       [&] { out_->push(line.last_arrival(), line.number, std::move(ended)); }))
    shell_->start(std::move(*job), GuestShell::Prompt::next, line, line.text.size(), now);
}

void CheckSequence::abandon(const GuestShell::Result& result, const Stamp& now) {
  if (result.job == "0")
    return out_->push(now, 0, event::ServicesQuestion{is_asking_ = false});
  event::CheckEnded ended = end_check(std::nullopt, result.excerpt, result.last_words);
  held_job_ = go_on(now, 0, [&] { out_->push(now, 0, std::move(ended)); });
}

void CheckSequence::resume(Duration now) {
  if (auto job = std::exchange(held_job_, std::nullopt))
    shell_->start(std::move(*job), now);
}

void CheckSequence::take_probe(const StreamItem& item) {
  static const Pattern form(R"((?s)^(\S+) ([^\n]*)\n(.*)$)");
  const std::string text = valid_utf8(item.data);
  const auto parts = form.groups(text);
  if (parts.empty() || !awaits_probe() ||
      parts[2] != profile_->checks->probes[check_ - profile_->shell_checks()].name)
    return;
  CheckOutput output;
  std::istringstream lines{std::string(parts[3])};
  for (std::string line; std::getline(lines, line);)
    output.add(line);
  const auto status = parse_integer(parts[1]);
  event::CheckEnded ended =
      end_check(status ? std::optional(static_cast<unsigned>(*status)) : std::nullopt,
                output.excerpt(fmt::format("(probe '{}', on the host)", parts[2])),
                status == 0U ? "" : normalise(output.last_line()));
  go_on(item.stamp, 0, [&] { out_->push(item.stamp, 0, std::move(ended)); });
}

void CheckSequence::forget_boot() {
  has_begun_ = is_asking_ = false;
  check_ = 0;
  held_job_.reset();
}

} // namespace bootfarm
