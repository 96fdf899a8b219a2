#pragma once

#include "host/machines/qemu/guest_memory.hpp"
#include "host/machines/qemu/qmp_client.hpp"
#include "host/process/spawn.hpp"
#include "parsers/console/checkpoint_prefix.hpp"

namespace bootfarm {

/// The one boot that a checkpoint is taken from. It blocks, since no run can start before it.
class FirstBoot {
public:
  FirstBoot(const LaunchSpec& spec, const ConsoleRules& rules, const Fd& memory,
            std::function<void()> heed);
  FirstBoot(const FirstBoot&) = delete;
  FirstBoot& operator=(const FirstBoot&) = delete;
  ~FirstBoot();

  /// Starts the machine, and returns once the shim holds it. False if it got too far by then.
  bool run_to_checkpoint();
  /// Writes all but the memory, and gives the address at which the shim waits for a seed.
  uint64_t save(const Fd& state, bool by_path);

  /// Every run would then seem to show it.
  bool has_met_known_bug() const { return !lead_in_.readiness().outcome().known.empty(); }
  std::optional<Stream> console() const { return lead_in_.finish(); }

  /// As `QmpDialogue::ask`, with QEMU's own message on an error.
  nlohmann::json ask(const std::string& command,
                     const nlohmann::json& arguments = nlohmann::json::object(),
                     const Fd* file = nullptr);

private:
  Duration now() const { return std::chrono::steady_clock::now() - launched_; }
  void listen();
  StreamItem last_item();
  void refuse_host_fault();
  void stop_at_each_byte(bool wanted) const;
  void look_for_shim();
  void let_shim_hold();
  [[noreturn]] void fail();

  const Profile* profile_;
  std::function<void()> heed_;
  std::chrono::steady_clock::time_point launched_ = std::chrono::steady_clock::now();
  Process process_;
  QmpDialogue qmp_;
  GuestMemory memory_;
  CheckpointPrefix lead_in_;
  Duration next_search_{};
  bool had_output_ = false;
  std::string messages_;
};

/// The name of the object that backs the guest's memory.
constexpr std::string_view memory_object = "bootfarm-memory";

} // namespace bootfarm
