#pragma once

#include <functional>
#include <memory>

#include <filesystem>
#include "host/disks/disk_image.hpp"
#include "host/disks/guest_files.hpp"
#include "host/machines/watched_code.hpp"
#include "host/process/spawn.hpp"
#include "models/campaign/record.hpp"
#include "models/errors.hpp"
#include "models/run/steering.hpp"
#include "models/run/stream.hpp"
#include "models/text.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

struct EventLoop;
class WriteRecorder;
struct RecordedDisks;

/// How soon a console's bytes have to be passed on.
struct Pace {
  /// Each read is passed on at once, since a fault or a property waits for it.
  bool is_eager = false;
  /// If set, only this marker needs a quick answer, and other text is batched.
  std::shared_ptr<const LiteralFilter> last_marker;
};

struct PreparedProbe {
  std::string name;
  ProcessSpec command;
  Duration deadline{};
};

/// What a machine is told for one run.
struct Launch {
  EventLoop* loop = nullptr;
  RunSpec spec;
  Pace pace;
  /// "KEY=VALUE", for the programs that the run starts.
  Words environment;
  std::vector<PreparedProbe> probes;
  /// The board that the run has been leased, if its machine has any.
  std::string board;
  /// What the guest writes may be wanted after the run.
  bool keeps_disks = false;
  /// If set, it gets every write to a disk.
  std::shared_ptr<WriteRecorder> recorder;
  /// The writes that `spec.state` speaks of.
  std::shared_ptr<const RecordedDisks> recording;
  /// The program that `spec` may have patches for.
  std::shared_ptr<const WatchedCode> code;
};

/// Writes a run's disks to files whose names begin with this path. It blocks, and may throw.
using DiskSaver = std::function<void(const std::filesystem::path& stem)>;

/// The next piece of a run's stream.
struct Delivery {
  Stream items;
  /// With the last piece, which comes once all of the run's processes have been killed.
  std::optional<HostConditions> conditions;
  /// The guest's time stands still until the machine is steered, which has to be once.
  bool awaits_steering = false;
  /// With the last piece, if the launch has asked for the disks.
  DiskSaver save_disks;
  /// With the last piece, if the launch watches code: '1' or '0' for each place, by whether it ran.
  std::string code_run;

  /// The credit that it takes, until its reader gives that back.
  size_t cost() const {
    size_t total = 0;
    for (const StreamItem& item : items)
      total += sizeof item + item.data.size();
    return total;
  }
};

/// A machine while it runs. No call blocks. Destroying it ends the machine.
class Instance {
public:
  /// How much may be delivered and unread before the console is left to wait in its pipe.
  static constexpr size_t credit_window = 256 * limits::kib;

  virtual ~Instance() = default;
  virtual void steer(Steering steering, size_t credit) = 0;
};

class Machine;
using SharedMachine = std::shared_ptr<const Machine>;

struct CheckpointBoot {
  /// Its run boots to the checkpoint, and saves the guest there.
  SharedMachine machine;
  /// After such a run, the machine that starts from there. Null if the guest got too far before it
  /// could be held. Throws InputError if it can never be held.
  std::function<SharedMachine()> restored;
};

/// What runs a profile's target. It is prepared once, and starts an instance for each run.
class Machine {
public:
  using Sink = std::function<void(Delivery)>;

  virtual ~Machine() = default;

  /// Does not block. A machine that cannot start delivers a host fault. `sink` is called from the
  /// loop's thread.
  virtual std::unique_ptr<Instance> start(Launch launch, Sink sink) const = 0;

  /// Takes what no other farm may use meanwhile, and brings it to rest. It blocks. Gives warnings,
  /// and throws HostError if no run could start.
  virtual Words claim() const { return {}; }

  /// A line for a shell, which boots the same guest on a terminal.
  virtual std::string command_line(const Launch& /*launch*/) const { return {}; }

  /// The files that a recording of its writes covers, in that order.
  virtual std::vector<DiskFile> writable_disks() const { return {}; }

  /// A file in the image, by its path in the guest. It blocks. Throws InputError.
  virtual std::optional<GuestFile> guest_file(const std::string& /*path*/) const {
    return std::nullopt;
  }
  /// Throws FaultNotInjectable if the image does not take these changes.
  virtual void try_changes(const MachineChanges& /*changes*/) const {}

  /// The same machine, held for a debugger at `address`.
  virtual SharedMachine with_debugger(const std::string& /*address*/) const {
    throw InputError("this target takes no debugger");
  }

  virtual CheckpointBoot boot_to_checkpoint(
      const std::shared_ptr<const ConsoleRules>& /*rules*/) const {
    throw InputError("this target takes no checkpoint");
  }
};

} // namespace bootfarm
