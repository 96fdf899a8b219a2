#pragma once

#include <sys/wait.h>

#include "models/run/stream.hpp"

namespace bootfarm {

/// What is known of a child that has ended.
struct ChildEnd {
  /// As `wait` gives it.
  int status = 0;
  bool had_output = false;
  /// The end of its standard error.
  std::string_view messages;

  int signal() const { return WIFSIGNALED(status) ? WTERMSIG(status) : 0; }
  int code() const { return WIFEXITED(status) ? WEXITSTATUS(status) : 0; }

  /// Whose fault the end is, as far as that holds for any program.
  StreamItem::Kind kind() const;
  /// The last item of its stream. `name` is the child's, for an error.
  StreamItem as(StreamItem::Kind kind, std::string_view name) const;
};

} // namespace bootfarm
