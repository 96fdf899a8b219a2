#pragma once

#include <sys/types.h>

#include <sys/wait.h>
#include "host/files.hpp"
#include "models/text.hpp"
#include "models/time.hpp"

namespace bootfarm {

struct ProcessSpec {
  /// The program is a path.
  Words argv;
  std::string folder;
  /// "KEY=VALUE", beside the farm's own.
  Words environment;
  /// The child gets these as its descriptors 3, 4 and so on.
  std::vector<int> descriptors;
};

/// The farm's ends of a child's descriptors. None of them blocks.
struct Process {
  /// How many a running child takes, with one for its machine.
  static constexpr size_t descriptors = 7;

  pid_t pid = -1;
  /// Readable once the child has ended.
  Fd ended;
  Fd input;
  Fd output;
  Fd messages;

  /// When these close, the kernel kills the child's group: also if the farm is killed itself.
  std::array<Fd, 2> lifeline;
  /// Taken before the start, since the child may run for a while before its parent does again.
  std::chrono::steady_clock::time_point started;
};

enum class Attachment : uint8_t {
  /// In a session and group of its own, on a lifeline.
  own_group,
  /// The same, under a keeper that ends all its descendants, and gives them time to clean up.
  kept,
  /// In the farm's group, so that it hears Ctrl-C and can clean up.
  shared_group,
  /// In a session of its own, where what it starts may outlive it and the farm.
  detached,
};

/// A status of `wait` as a shell gives it: above 128 for a signal.
inline int shell_status(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Blocks until the program has started. Throws HostError if it cannot.
Process spawn(const ProcessSpec& command, Attachment attachment);

} // namespace bootfarm
