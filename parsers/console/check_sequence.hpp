#pragma once

#include <functional>
#include <set>

#include "parsers/console/event_queue.hpp"
#include "parsers/console/guest_shell.hpp"

namespace bootfarm {

/// Takes a boot through its checks, whatever their results: those in the guest's shell, perhaps a
/// question to systemd for its failed services, and then the probes.
class CheckSequence {
public:
  CheckSequence(const Profile& profile, GuestShell& shell, EventQueue& out)
      : profile_(&profile), shell_(&shell), out_(&out) {}

  /// Whether to ask, should the run get to a shell. It may change until then.
  void want_services(bool is_wanted) { wants_services_ = is_wanted; }
  /// The check of a promise under [powercut] is run only once that has been made.
  void note_promise(size_t promise) { promises_.insert(promise); }
  bool has_promise(size_t promise) const { return promises_.contains(promise); }

  /// The last stage has been reached with this line. `announce` tells of that.
  void begin(const Stage& last, GuestShell::Prompt prompt, const Line& line, size_t prompt_end,
             Duration now, const std::function<void()>& announce);
  /// These take the results of the checks' jobs, and of probes as the stream has them.
  void take_result(const GuestShell::Result& result, const Line& line, Duration now);
  void take_probe(const StreamItem& item);
  /// The shell has been interrupted, and no job follows until `resume`.
  void abandon(const GuestShell::Result& result, const Stamp& now);
  void resume(Duration now);
  void forget_boot();

  size_t ended() const { return check_; }
  bool has_begun() const { return has_begun_; }
  bool is_done() const { return has_begun_ && check_ >= count() && !is_asking_; }
  bool awaits_probe() const {
    return has_begun_ && check_ >= profile_->shell_checks() && check_ < count();
  }

private:
  size_t count() const { return profile_->shell_checks() + profile_->probes(); }
  bool is_skipped(size_t check) const;
  event::CheckEnded end_check(std::optional<unsigned> status, std::string excerpt,
                              std::string last_words);
  std::optional<GuestShell::Job> go_on(const Stamp& stamp, uint64_t line,
                                       const std::function<void()>& announce);

  const Profile* profile_;
  GuestShell* shell_;
  EventQueue* out_;
  std::set<size_t> promises_;
  bool has_begun_ = false;
  size_t check_ = 0;
  bool verify_ = true;
  bool wants_services_ = false;
  bool has_asked_ = false;
  bool is_asking_ = false;
  std::optional<GuestShell::Job> held_job_;
};

} // namespace bootfarm
