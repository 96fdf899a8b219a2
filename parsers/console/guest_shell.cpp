#include "parsers/console/guest_shell.hpp"

#include <fmt/core.h>

#include "models/temporal/record.hpp"
#include "parsers/quantities.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

constexpr size_t longest_open_line = 200;

/// Its echo cannot be taken for its result, and that comes twice, since a message may land in one.
std::string typed_for(const GuestShell::Job& job) {
  return fmt::format(
      "PAGER=cat SYSTEMD_PAGER=cat sh -c {0} </dev/null; echo bootfarm-check:{1}:$?: "
      "bf-check:{1}:$?:\n",
      shell_quote(job.command), job.name);
}

} // namespace

std::string job_of_stage(std::string_view stage_name) {
  return fmt::format("s{:x}", id_of_name(stage_name));
}

std::string success_marker(const std::string& job) {
  return fmt::format("-check:{}:0:", job);
}

std::vector<std::string_view> job_result_in(std::string_view line) {
  static const Pattern result(R"((?:bootfarm|bf)-check:(\w+):(\d{1,3}):)");
  return result.groups(line);
}

bool is_echo_of_job(std::string_view line) {
  return line.find("PAGER=cat ") != std::string_view::npos ||
         line.find(":$?:") != std::string_view::npos;
}

Words guests_own_lines(Words lines) {
  static const Pattern end_of_job(R"(bf-check:\w+:(?:\$\?|\d+):)");
  std::string echo;
  std::erase_if(lines, [&](const std::string& line) {
    // An echo is as long as the line that was typed, and wraps anywhere.
    const bool is_echo = !echo.empty() || line.find("PAGER=cat ") != std::string::npos;
    if (is_echo && (end_of_job.matches(echo += line) || echo.size() > 2 * limits::typed_line_bytes))
      echo.clear();
    return is_echo || line.find("bf-check:") != std::string::npos || trim(line).empty() ||
           ends_in_prompt(line);
  });
  return lines;
}

Line GuestShell::open_line() const {
  return {.text = open_text_, .state = Line::State::resting, .id = open_id_};
}

void GuestShell::start(Job job, Prompt prompt, const Line& line, size_t prompt_end, Duration now) {
  job_ = std::move(job);
  output_ = {};
  prompt_id_ = line.id;
  prompt_end_ = prompt_end;
  awaits_prompt_ = prompt == Prompt::later;
  if (!awaits_prompt_)
    type_job(line, prompt_end, prompt == Prompt::next, now);
}

void GuestShell::start(Job job, Duration now) {
  start(std::move(job), Prompt::next, open_line(), open_text_.size(), now);
}

void GuestShell::type(const InputSender::Input& input, Duration now) {
  input_->type(input, open_line(), open_text_.size(), now);
}

void GuestShell::type_job(const Line& line, size_t prompt_end, bool awaits_prompt, Duration now) {
  const Job& job = job_.value();
  // What is typed before a shell has started may be thrown away.
  const bool is_early = !std::exchange(is_reached_, true) && job.patience > 0s &&
                        !ends_in_prompt(line.text.substr(0, prompt_end));
  input_->type({.text = typed_for(job),
                .verify = job.verify,
                .awaits_prompt = awaits_prompt || is_early,
                .patience = is_early ? job.patience : 0s},
               line, prompt_end, now);
}

GuestShell::Result GuestShell::end_job(std::optional<unsigned> status) {
  const Job job = std::exchange(job_, std::nullopt).value();
  return {job.name, status, output_.excerpt(job.command),
          status == 0U ? "" : normalise(output_.last_line())};
}

std::optional<GuestShell::Result> GuestShell::observe(const Line& line, Duration now) {
  if (line.from_kernel || line.is_status)
    return std::nullopt;
  if (!line.finished()) {
    const bool is_prompt = line.text.ends_with("# ") || line.text.ends_with("$ ");
    open_text_ = clip(line.text, longest_open_line);
    open_id_ = line.id;
    is_reached_ = is_reached_ || is_prompt;
    if (job_ && awaits_prompt_ && line.state == Line::State::resting && line.id != prompt_id_ &&
        ends_in_prompt(line.text) && input_->has_entered_all())
      start(*job_, Prompt::here, line, line.text.size(), now);
    return std::nullopt;
  }
  open_text_.clear();
  if (!job_)
    return std::nullopt;
  const auto found = job_result_in(line.text);
  const bool is_result = !found.empty() && found[1] == job_->name;
  // Without an echo the output starts behind the prompt, and its last line may have no end.
  const auto output =
      line.text.substr(0, is_result ? found[0].data() - line.text.data() : line.text.size());
  output_.add(output.substr(line.id == prompt_id_ ? std::min(prompt_end_, output.size()) : 0));
  if (!is_result)
    return std::nullopt;
  input_->acknowledge(line, now);
  return end_job(static_cast<unsigned>(parse_integer(found[2]).value_or(1)));
}

std::optional<GuestShell::Result> GuestShell::interrupt(Duration now) {
  input_->drop();
  input_->press("\x03", now);
  return job_ ? std::optional(end_job(std::nullopt)) : std::nullopt;
}

void GuestShell::forget_boot() {
  job_.reset();
  is_reached_ = false;
  open_text_.clear();
}

} // namespace bootfarm
