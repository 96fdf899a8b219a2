#pragma once

#include "parsers/console/check_output.hpp"
#include "parsers/console/input_sender.hpp"

namespace bootfarm {

/// The name by which a `run` stage's line reports its status, and the marker of status 0.
std::string job_of_stage(std::string_view stage_name);
std::string success_marker(const std::string& job);

/// The text that ends a job, its name and its status; empty if the line has none.
std::vector<std::string_view> job_result_in(std::string_view line);
/// Whether the line holds the start of a job as it was typed, or its end.
bool is_echo_of_job(std::string_view line);

/// A console's lines without prompts, blank ones, and the echoes and results of jobs.
Words guests_own_lines(Words lines);

/// Runs one line at a time in the guest's shell, and reads its status.
class GuestShell {
public:
  struct Job {
    /// It stands in the line that reports the status, so no other job's can be taken for it.
    std::string name;
    std::string command;
    /// False for a guest that does not echo.
    bool verify = true;
    /// How long the first prompt of a boot is awaited, before a shell is taken to have none.
    Duration patience{};
  };

  /// Where the prompt for a job is.
  enum class Prompt : uint8_t {
    /// On the line that is given.
    here,
    /// It follows at once, as after another job.
    next,
    /// It comes when the guest is done with what a stage has typed, however long that takes.
    later,
  };

  struct Result {
    std::string job;
    std::optional<unsigned> status;
    std::string excerpt;
    std::string last_words;
  };

  explicit GuestShell(InputSender& input) : input_(&input) {}

  void start(Job job, Prompt prompt, const Line& line, size_t prompt_end, Duration now);
  /// The same, and for any text, at whatever prompt the console has come to rest.
  void start(Job job, Duration now);
  void type(const InputSender::Input& input, Duration now);
  /// Gives the result if this line has it.
  std::optional<Result> observe(const Line& line, Duration now);
  /// Presses Ctrl-C, and gives the result of the job that did not end, if there is one.
  std::optional<Result> interrupt(Duration now);
  void forget_boot();

  bool is_busy() const { return job_.has_value(); }
  /// This boot has shown a shell.
  bool is_reached() const { return is_reached_; }

private:
  void type_job(const Line& line, size_t prompt_end, bool awaits_prompt, Duration now);
  Result end_job(std::optional<unsigned> status);
  Line open_line() const;

  InputSender* input_;
  std::optional<Job> job_;
  bool awaits_prompt_ = false;
  bool is_reached_ = false;
  CheckOutput output_;
  /// Where the prompt of the job ended.
  uint64_t prompt_id_ = 0;
  size_t prompt_end_ = 0;
  /// The program's line that has not ended yet.
  std::string open_text_;
  uint64_t open_id_ = 0;
};

} // namespace bootfarm
