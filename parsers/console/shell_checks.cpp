#include "parsers/console/shell_checks.hpp"

#include <fmt/core.h>

#include "parsers/quantities.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

// The journal's dialect reads what this lists. It has the number 0, and the checks count from 1.
constexpr std::string_view list_failed = "systemctl --failed --full --no-legend 2>/dev/null";

/// Its echo cannot be taken for its result, and that comes twice, since a message may land in one.
std::string typed_for(std::string_view command, size_t number) {
  return fmt::format(
      "PAGER=cat SYSTEMD_PAGER=cat sh -c {0} </dev/null; echo bootfarm-check:{1}:$?: "
      "bf-check:{1}:$?:\n",
      shell_quote(command), number);
}

} // namespace

void ShellChecks::begin(const Line& prompt, size_t prompt_end, Duration now,
                        const std::function<void()>& announce) {
  static const Pattern shell(R"([#$] $)");
  prompt_id_ = prompt.id;
  prompt_end_ = prompt_end;
  // With no check, only the look of the prompt says that there is a shell.
  if (is_done() &&
      (profile_->stages.back().types() || prompt.finished() || !shell.matches(prompt.text)))
    wants_services_ = false;
  go_on(prompt, prompt_end, now, announce);
}

void ShellChecks::go_on(const Line& line, size_t prompt_end, Duration now,
                        const std::function<void()>& announce) {
  is_asking_ = is_done() && wants_services_;
  // Before the last step, which would else be the run's pass.
  if (is_asking_)
    out_->push(line.arrival(prompt_end), line.number, event::ServicesQuestion{true});
  announce();
  output_ = {};
  if (is_done() && !is_asking_)
    return;
  const std::string text = is_asking_
                               ? typed_for(list_failed, 0)
                               : typed_for(profile_->checks->commands[check_].command, check_ + 1);
  input_->type({.text = text, .verify = profile_->stages.back().echo, .awaits_prompt = check_ > 0},
               line, prompt_end, now);
}

void ShellChecks::observe(const Line& line, Duration now) {
  static const Pattern result(R"((?:bootfarm|bf)-check:(\d+):(\d{1,3}):)");
  if ((is_done() && !is_asking_) || !line.finished() || line.from_kernel || line.is_status)
    return;
  const auto found = result.groups(line.text);
  const bool is_result = !found.empty() && parse_integer(found[1]) == (is_asking_ ? 0 : check_ + 1);
  // Without an echo the output starts behind the prompt, and its last line may have no end.
  const auto output =
      line.text.substr(0, is_result ? found[0].data() - line.text.data() : line.text.size());
  output_.add(output.substr(line.id == prompt_id_ ? std::min(prompt_end_, output.size()) : 0));
  if (!is_result)
    return;
  input_->acknowledge(line, now);
  if (std::exchange(is_asking_, false))
    return out_->push(line.last_arrival(), line.number, event::ServicesQuestion{false});
  const auto status = static_cast<unsigned>(parse_integer(found[2]).value_or(1));
  event::ShellCheckEnded ended{
      check_, status, output_.excerpt(profile_->checks->commands[check_].command),
      status == 0 ? "" : normalise(output_.last_line()), profile_->stages.size() + check_};
  ++check_;
  go_on(line, line.text.size(), now,
        [&] { out_->push(line.last_arrival(), line.number, std::move(ended)); });
}

} // namespace bootfarm
