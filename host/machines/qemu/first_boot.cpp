#include "host/machines/qemu/first_boot.hpp"

#include <fcntl.h>

#include <sstream>

#include <fmt/core.h>

namespace bootfarm {
namespace {

// A stop may reach QEMU after the signal that was to undo it, so that signal is repeated.
constexpr Duration listen_interval = 500us;
constexpr Duration search_interval = 100ms;
// Longer than a jiffy, so that the shim's timer is due as soon as the machine goes on.
constexpr Duration shim_due = 15ms;
constexpr Duration hold_patience = 60s;

/// `tree` is the monitor's flat view, with lines such as "4000-4fff (prio 0, ram): NAME @1000".
uint64_t physical_address(const std::string& tree, uint64_t offset) {
  static const Pattern range(
      fmt::format(R"((\w+)-(\w+) \(prio -?\d+, ram\): {}(?: @(\w+))?)", memory_object));
  const auto number = [](std::string_view hex) {
    return std::stoull("0" + std::string(hex), nullptr, 16);
  };
  std::istringstream lines(tree);
  for (std::string line; std::getline(lines, line);)
    if (const auto found = range.groups(line);
        !found.empty() && offset >= number(found[3]) &&
        offset - number(found[3]) <= number(found[2]) - number(found[1]))
      return number(found[1]) + offset - number(found[3]);
  throw HostError("QEMU does not say where the guest's memory lies");
}

} // namespace

Process FirstBoot::start_process() {
  QemuSetup setup = *setup_;
  setup.config = configure_first_boot(setup.config, *checkpoint_);
  return start_as(setup);
}

void FirstBoot::begin() {
  greet();
  qmp_.require("query-block", Json::object(),
               [this](const Json& drives) { start_unless_writes_are_lost(drives); });
  report(Kind::tick, {});
  listen();
}

void FirstBoot::start_unless_writes_are_lost(const Json& drives) {
  for (const Json& drive : drives)
    if (drive.contains("inserted") && !drive["inserted"].value("ro", false) &&
        fs::path(drive["inserted"].value("file", "")).parent_path() !=
            checkpoint_->scratch.value().path())
      refusal_ = fmt::format(
          "what the guest writes to {} would be lost; give that drive in target.disk, or as -drive "
          "file=…",
          drive.value("device", ""));
  refusal_.empty() ? run_machine() : give_up({}, Kind::done);
}

/// The prefix types the keys, since it knows which of them are left to the runs.
void FirstBoot::obey(const Steering& steering, size_t credit) {
  Steering without_keys = steering;
  without_keys.keys.clear();
  HostTimedQemu::obey(without_keys, credit);
}

void FirstBoot::emit(Kind kind, std::string data) {
  if (kind == Kind::bytes)
    send_input(prefix_.add({kind, {now()}, data}));
  HostTimedQemu::emit(kind, std::move(data));
}

/// The kernel stops QEMU inside each write to the console, so the guest cannot outrun its reader.
void FirstBoot::stop_at_each_byte(bool wanted) const {
  fcntl(console_.get(), F_SETOWN, -pid_);
  fcntl(console_.get(), F_SETSIG, SIGSTOP);
  fcntl(console_.get(), F_SETFL, O_NONBLOCK | (wanted ? O_ASYNC : 0));
}

void FirstBoot::listen() {
  if (is_ending() || exited_ || is_paused_)
    return;
  if (credit_ <= 0 || read_console() == 0)
    send_input(prefix_.add({Kind::tick, {now()}}));
  deliver();
  if (phase_ == Phase::booting)
    follow_boot();
  if (phase_ == Phase::holding)
    let_shim_hold();
  if (!is_paused_)
    wake_guest();
}

void FirstBoot::wake_guest() {
  is_paused_ = false;
  kill(-pid_, SIGCONT);
  if (credit_ > 0)
    when(console_, readable, &FirstBoot::listen);
  after(listen_timer_, Clock::now() + listen_interval, &FirstBoot::listen);
}

void FirstBoot::follow_boot() {
  if (!memory_.has_mailbox() && (now() >= next_search_ || prefix_.is_ready())) {
    if (memory_.find_mailbox() && !prefix_.has_arrived())
      memory_.raise(offsetof(Mailbox, attached));
    next_search_ = now() + search_interval;
  }
  stop_at_each_byte(memory_.has_mailbox() && prefix_.is_near());
  if (memory_.has_mailbox() && prefix_.has_arrived()) {
    memory_.raise(offsetof(Mailbox, hold));
    hold_ends_ = now() + hold_patience;
    phase_ = Phase::holding;
  } else if (prefix_.is_ready()) {
    give_up({}, Kind::done);
  }
}

void FirstBoot::let_shim_hold() {
  const Mailbox mailbox = memory_.read();
  if (mailbox.cpus_held >= mailbox.cpus) {
    memory_.raise(offsetof(Mailbox, attached));
    stop_at_each_byte(false);
    save();
  } else if (now() > hold_ends_) {
    give_up({}, Kind::done);
  } else if (mailbox.cpus_held == 0) {
    kill(-pid_, SIGSTOP);
    is_paused_ = true;
    after(listen_timer_, Clock::now() + shim_due, &FirstBoot::wake_guest);
  }
}

/// Writes all but the memory.
void FirstBoot::save() {
  phase_ = Phase::saving;
  qmp_.ask_monitor("info mtree -f", [this](const std::string& tree) {
    checkpoint_->seed_address =
        physical_address(tree, memory_.mailbox_place() + offsetof(Mailbox, seed));
  });
  leave_memory_out();
  qmp_.require("migrate-set-parameters", {{"max-bandwidth", uint64_t{1} << 40U}});
  qmp_.require("query-version", Json::object(), [this](const Json& version) {
    // QEMU 11 takes no plain file as "fd:", and "file:" came with 8.2.
    const bool by_path = std::pair(version.at("qemu").value("major", 0),
                                   version["qemu"].value("minor", 0)) >= std::pair(8, 2);
    checkpoint_->state_uri = by_path ? "file:" + path_of(checkpoint_->state) : "fd:4";
    if (!by_path)
      qmp_.require("getfd", {{"fdname", "state"}}, {}, &checkpoint_->state);
    qmp_.require("migrate", {{"uri", by_path ? checkpoint_->state_uri : "fd:state"}});
    follow_migration();
  });
}

void FirstBoot::follow_migration() {
  qmp_.require("query-migrate", Json::object(), [this](const Json& progress) {
    if (progress.value("status", "") == "failed")
      throw HostError("QEMU cannot save this machine: " + progress.value("error-desc", ""));
    is_saved_ = progress.value("status", "") == "completed";
    // What was said while the machine was saved is still read, since no run will say it again.
    is_saved_ ? give_up({}, Kind::done)
              : after(save_timer_, Clock::now() + 2ms, &FirstBoot::follow_migration);
  });
}

std::string FirstBoot::why_not_held() const {
  if (!memory_.has_mailbox())
    return "the shim did not run before init";
  const Mailbox mailbox = memory_.read();
  errno = static_cast<int>(mailbox.error);
  if (mailbox.error != 0)
    return describe_errno("it takes Linux 4.17, and /dev/urandom or a writable root");
  const bool is_in_time = !checkpoint_->console.empty();
  return is_in_time && mailbox.cpus_held < mailbox.cpus
             ? "the guest has ended the shim's process, or itself"
             : "";
}

void FirstBoot::conclude(StreamItem last) {
  checkpoint_->console = prefix_.finish().value_or(Stream{});
  if (const std::string why = why_not_held(); refusal_.empty() && !why.empty())
    refusal_ = fmt::format("runs could not get fresh entropy: {}; boot this image cold", why);
  *saved_ = {checkpoint_, is_saved_ && !checkpoint_->console.empty(), refusal_};
  HostTimedQemu::conclude(std::move(last));
  listen_timer_.cancel();
  save_timer_.cancel();
}

} // namespace bootfarm
