#pragma once

#include <functional>
#include <memory>

#include "host/machines/qemu/checkpoint.hpp"
#include "models/campaign/record.hpp"
#include "models/limits.hpp"
#include "models/profile/target.hpp"
#include "models/run/steering.hpp"
#include "models/run/stream.hpp"
#include "models/symbols.hpp"
#include "parsers/literal_filter.hpp"

namespace bootfarm {

struct LaunchSpec {
  /// The program is a path.
  std::vector<std::string> argv;
  std::string folder;
  /// "KEY=VALUE", beside the farm's own.
  std::vector<std::string> environment;
  /// Then it waits to be started, over QMP on descriptor 3.
  bool is_qemu = false;
  /// Errors of a drive are then the fault's, and not the host's.
  bool has_disk_fault = false;
  /// Pass each read on at once, since a fault waits for a marker.
  bool eager = false;
  /// If set, nothing but this marker needs a quick answer, and other text may wait for company.
  std::shared_ptr<const LiteralFilter> last_marker;
  RunClock clock = RunClock::host;
  /// For the polled clock: the monitor command that reads the machine's time.
  std::string time_question;
  std::shared_ptr<const Symbols> symbols = std::make_shared<Symbols>();
  /// A debugger starts the machine, and gets it again at the verdict.
  bool debugged = false;
  /// Where the machine goes on from, if it does not start cold.
  std::shared_ptr<const Checkpoint> checkpoint;
};

/// The next piece of a run's stream.
struct Delivery {
  Stream items;
  /// With the last piece, which comes once the child's whole group has been killed.
  std::optional<HostConditions> conditions;
  /// The guest's time stands still until the child is steered, which has to be once.
  bool awaits_steering = false;

  /// The credit that it takes, until its reader gives that back.
  size_t cost() const {
    size_t total = 0;
    for (const StreamItem& item : items)
      total += sizeof item + item.data.size();
    return total;
  }
};

/// A running child. No call blocks. Destroying it kills the child's group.
class Instance {
public:
  /// How much may be delivered and unread before the console is left to wait in its pipe.
  static constexpr size_t credit_window = 256 * limits::kib;

  virtual ~Instance() = default;
  virtual void steer(Steering steering, size_t credit) = 0;
};

class Launcher {
public:
  using Sink = std::function<void(Delivery)>;

  virtual ~Launcher() = default;
  /// A child that cannot start delivers a host error. `sink` is called from another thread.
  virtual std::unique_ptr<Instance> launch(LaunchSpec spec, Sink sink) = 0;
};

} // namespace bootfarm
