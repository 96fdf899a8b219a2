#pragma once

#include <functional>

#include "parsers/console/check_output.hpp"
#include "parsers/console/event_queue.hpp"
#include "parsers/console/input_sender.hpp"

namespace bootfarm {

/// Types a profile's checks at the guest's shell, and reads their results. After the last, it may
/// ask systemd for its failed services.
class ShellChecks {
public:
  ShellChecks(const Profile& profile, InputSender& input, EventQueue& out)
      : profile_(&profile), input_(&input), out_(&out) {}

  /// Whether to ask, should the run get to a shell. It may change until then.
  void want_services(bool is_wanted) { wants_services_ = is_wanted; }

  /// The last stage has been reached with this prompt. `announce` tells of that.
  void begin(const Line& prompt, size_t prompt_end, Duration now,
             const std::function<void()>& announce);
  void observe(const Line& line, Duration now);

  bool is_done() const { return check_ >= profile_->shell_checks(); }

private:
  void go_on(const Line& line, size_t prompt_end, Duration now,
             const std::function<void()>& announce);

  const Profile* profile_;
  InputSender* input_;
  EventQueue* out_;
  size_t check_ = 0;
  bool wants_services_ = false;
  bool is_asking_ = false;
  CheckOutput output_;
  /// Where the last stage's prompt ended.
  uint64_t prompt_id_ = 0;
  size_t prompt_end_ = 0;
};

} // namespace bootfarm
