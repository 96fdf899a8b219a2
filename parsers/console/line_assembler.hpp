#pragma once

#include <functional>

#include "parsers/console/dialects/linux.hpp"
#include "parsers/console/escape_filter.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Makes lines of console bytes. A stamped message or a line of the guest's trace that lands inside
/// another line is lifted out, as is init's status behind a prompt, and that line is joined up
/// again.
class LineAssembler {
public:
  using Sink = std::function<void(const Line&)>;

  /// Gets what a terminal would answer to the console's questions.
  using Answer = std::function<void(std::string)>;

  explicit LineAssembler(Sink sink, Answer answer = {})
      : sink_(std::move(sink)), answer_(std::move(answer)) {}

  void feed(std::string_view bytes, const Stamp& stamp);

  /// Shows the unfinished lines; as `finished`, it ends them.
  void show(Line::State state);

  bool has_unfinished() const { return !raw_.empty() || !held_.text.empty(); }
  /// Whether a line was longer than the limit, and was broken there.
  bool overflowed() const { return overflowed_; }
  /// The number of the line that is coming in, from 1.
  uint64_t number() const { return number_; }

private:
  struct Text {
    std::string text;
    std::vector<Line::Arrival> arrivals;
  };

  bool take_plain_message(std::string_view& bytes, const Stamp& stamp);
  void end_line(Line::State state);
  void show_program_text(size_t length, Line::State state, bool keep);
  void show_kernel_message(const MessagePrefix& prefix, size_t length, Line::State state);
  std::optional<size_t> find_status() const;
  void lift_line(size_t start, bool is_status);
  void pass_on(Line line);
  void consume(size_t length);

  Sink sink_;
  Answer answer_;
  EscapeFilter filter_;
  /// The physical line so far.
  std::string raw_;
  std::vector<Line::Arrival> arrivals_;
  bool at_line_start_ = true;
  bool after_cr_ = false;
  /// The start of a line that a kernel message interrupted.
  Text held_;
  uint64_t number_ = 1;
  uint64_t program_id_ = 1;
  uint64_t kernel_id_ = 2;
  bool overflowed_ = false;
};

} // namespace bootfarm
