#include "host/machines/qemu/first_boot.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <thread>

#include <fmt/core.h>

#include "host/machines/child_end.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/console/secret_list.hpp"
#include "parsers/qemu/qmp.hpp"

namespace bootfarm {
namespace {

using Kind = StreamItem::Kind;

constexpr Duration search_interval = 100ms;
// Longer than a jiffy, so that the shim's timer is due as soon as the machine goes on.
constexpr Duration keeper_due = 15ms;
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

FirstBoot::FirstBoot(const LaunchSpec& spec, const ConsoleRules& rules, const Fd& memory,
                     std::function<void()> heed)
    : profile_(&rules.profile),
      heed_(std::move(heed)),
      process_(spawn(spec, Attachment::own_group)),
      qmp_(process_.qmp),
      memory_(memory),
      lead_in_(rules) {}

FirstBoot::~FirstBoot() {
  kill(-process_.pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(process_.pid, nullptr, 0));
}

nlohmann::json FirstBoot::ask(const std::string& command, const nlohmann::json& arguments,
                              const Fd* file) try {
  return qmp_.ask(command, arguments, file);
} catch (const HostError& error) {
  throw HostError(fmt::format("cannot take the checkpoint: {} {}", error.what(),
                              trim(valid_utf8(read_some(process_.messages).value_or("")))));
}

/// The kernel stops QEMU inside each write to the console, so the guest cannot outrun its reader.
void FirstBoot::stop_at_each_byte(bool wanted) const {
  const int pipe = process_.output.get();
  fcntl(pipe, F_SETOWN, -process_.pid);
  fcntl(pipe, F_SETSIG, SIGSTOP);
  fcntl(pipe, F_SETFL, O_NONBLOCK | (wanted ? O_ASYNC : 0));
}

void FirstBoot::listen() {
  constexpr timespec patience{0, 500'000};
  heed_();
  kill(-process_.pid, SIGCONT);
  pollfd console{process_.output.get(), POLLIN, 0};
  ppoll(&console, 1, &patience, nullptr);
  const std::string bytes(read_some(process_.output).value_or(""));
  had_output_ = had_output_ || !bytes.empty();
  const bool has_ended = bytes.empty() && (console.revents & POLLHUP) != 0;
  const std::string keys = lead_in_.add(
      has_ended ? last_item()
                : StreamItem{bytes.empty() ? Kind::tick : Kind::bytes, {now()}, bytes});
  if (!keys.empty())
    std::ignore = write(process_.input.get(), keys.data(), keys.size());
}

StreamItem FirstBoot::last_item() {
  // Closing the pipe has sent the group a SIGSTOP, and a wrapper script is still in it.
  stop_at_each_byte(false);
  kill(-process_.pid, SIGCONT);
  siginfo_t child{};
  TEMP_FAILURE_RETRY(waitid(P_PID, process_.pid, &child, WEXITED | WNOWAIT));
  messages_ += read_some(process_.messages).value_or("");
  const int status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status;
  StreamItem item = ChildEnd{true, status, had_output_, messages_}.last_item();
  item.stamp = {now()};
  return item;
}

void FirstBoot::refuse_host_fault() {
  const auto refuse = [&](const std::string& why) {
    throw HostError(fmt::format("{}: cannot take the checkpoint: {}", profile_->name, why));
  };
  std::istringstream events(qmp_.events());
  for (std::string line; std::getline(events, line);)
    if (const QmpMessage message = read_qmp(line); message.kind >= QmpMessage::Kind::host_fault)
      refuse(message.text);
  messages_ += read_some(process_.messages).value_or("");
  if (const auto fault = find_host_fault(messages_))
    refuse(*fault);
  if (const Readiness& readiness = lead_in_.readiness();
      readiness.decided() && readiness.outcome().verdict == Verdict::error)
    refuse(readiness.outcome().signature);
}

void FirstBoot::look_for_shim() {
  if (memory_.has_mailbox() || now() < next_search_)
    return;
  if (memory_.find_mailbox() && !lead_in_.has_arrived())
    memory_.raise(offsetof(Mailbox, attached));
  next_search_ = now() + search_interval;
}

void FirstBoot::fail() {
  if (!lead_in_.readiness().ended())
    lead_in_.add({Kind::cut, {now()}});
  Outcome outcome = lead_in_.readiness().outcome();
  SecretList(profile_->stages).mask(outcome);
  throw GuestFailure(fmt::format(
      "{}: the boot to the checkpoint failed as {}: {}; run without target.checkpoint to see how "
      "often\n{}",
      profile_->name, name_of(outcome.failure_class), outcome.signature, outcome.excerpt));
}

void FirstBoot::let_shim_hold() {
  memory_.raise(offsetof(Mailbox, hold));
  for (const Duration end = now() + hold_patience; memory_.read().cpus_held < memory_.read().cpus;
       listen()) {
    if (now() > end || lead_in_.readiness().ended())
      return;
    if (memory_.read().cpus_held == 0) {
      kill(-process_.pid, SIGSTOP);
      std::this_thread::sleep_for(keeper_due);
    }
  }
  memory_.raise(offsetof(Mailbox, attached));
}

bool FirstBoot::run_to_checkpoint() {
  const Readiness& readiness = lead_in_.readiness();
  ask("cont");
  while (!readiness.decided() && !(lead_in_.has_arrived() && memory_.has_mailbox())) {
    look_for_shim();
    stop_at_each_byte(memory_.has_mailbox() && lead_in_.is_near());
    listen();
  }
  if (memory_.has_mailbox() && lead_in_.has_arrived())
    let_shim_hold();
  stop_at_each_byte(false);
  listen();
  refuse_host_fault();
  if (readiness.decided() && readiness.outcome().verdict != Verdict::pass)
    fail();
  const auto refuse = [&](const std::string& why) {
    throw InputError(
        fmt::format("{}: checkpoint: runs could not get fresh entropy: {}; boot this image cold",
                    profile_->origin("checkpoint"), why));
  };
  if (!memory_.has_mailbox())
    refuse("the shim did not run before init");
  const Mailbox mailbox = memory_.read();
  errno = static_cast<int>(mailbox.error);
  if (mailbox.error != 0)
    refuse(describe_errno("it takes Linux 4.17, and /dev/urandom or a writable root"));
  const bool in_time = console().has_value();
  if (in_time && mailbox.cpus_held < mailbox.cpus)
    refuse("the guest has ended the shim's process, or itself");
  return in_time;
}

uint64_t FirstBoot::save(const Fd& state, bool by_path) {
  const std::string tree = ask("human-monitor-command", {{"command-line", "info mtree -f"}});
  ask("migrate-set-capabilities",
      {{"capabilities", {{{"capability", "x-ignore-shared"}, {"state", true}}}}});
  ask("migrate-set-parameters", {{"max-bandwidth", uint64_t{1} << 40U}});
  if (!by_path)
    ask("getfd", {{"fdname", "state"}}, &state);
  ask("migrate", {{"uri", by_path ? "file:" + path_of(state) : "fd:state"}});
  for (auto progress = ask("query-migrate"); progress.value("status", "") != "completed";
       progress = ask("query-migrate")) {
    if (progress.value("status", "") == "failed")
      throw HostError("QEMU cannot save this machine: " + progress.value("error-desc", ""));
    std::this_thread::sleep_for(2ms);
  }
  // Said while the machine was saved, so no run will say it again.
  listen();
  return physical_address(tree, memory_.mailbox_place() + offsetof(Mailbox, seed));
}

} // namespace bootfarm
