#include "host/experiment/experiment.hpp"

#include <unistd.h>

#include <sstream>

#include <fmt/format.h>

#include "host/machines/qemu/symbol_file.hpp"
#include "host/faults/preparation.hpp"
#include "host/process/spawn.hpp"
#include "host/qemu/architecture.hpp"
#include "host/machines/qemu/guest_clock.hpp"
#include "host/experiment/sources.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/profile/secrets.hpp"
#include "models/temporal/specification.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

// A wrapper script that ignores --version must not hang the start.
constexpr Duration tool_patience = 10s;

std::string quoted_line(const std::vector<std::string>& words) {
  std::string line;
  for (const auto& word : words)
    line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

void use_reference_guest(Target& target, bool has_copies) {
  if (!target.reference || (!target.kernel.empty() && target.initrd))
    return;
  const fs::path guest = has_copies ? fs::path() : reference_guest(*target.arch);
  if (target.kernel.empty() && target.symbols.empty() && !has_copies)
    target.symbols = guest / "System.map";
  if (target.kernel.empty())
    target.kernel = guest / architecture(*target.arch).image;
  if (!target.initrd)
    target.initrd = guest / "initrd.cpio";
}

void refuse_unbootable(const Profile& profile) {
  const Target& target = profile.target;
  const auto refuse = [&](const std::string& key, std::string_view problem) {
    throw InputError(fmt::format("{}: {}", profile.origin(key), problem));
  };
  if (!target.arch)
    refuse("", "there is no [target]; add one with an arch and a kernel, or with a command");
  if (!target.kernel.empty() || target.reference)
    return;
  if (target.bios.empty() && target.disks.empty() && target.args.empty())
    refuse("", "[target] has nothing to boot; add a kernel, a bios or a disk");
  if (!target.append.empty() || !target.initrd.value_or("").empty())
    refuse(target.append.empty() ? "initrd" : "append",
           "QEMU takes this only with a kernel; add one, or remove this");
}

fs::path find_qemu(const Profile& profile, const fs::path& folder) {
  const Architecture& defaults = architecture(*profile.target.arch);
  const bool is_default = profile.target.qemu.empty();
  const std::string name = is_default ? std::string(defaults.qemu) : profile.target.qemu;
  const auto program = find_program(name, folder);
  if (!program)
    throw InputError(
        fmt::format("{}: QEMU is missing: {} is no program here; install it with: sudo "
                    "apt-get install {}, or name one in target.qemu",
                    profile.origin(is_default ? "arch" : "qemu"), name, defaults.package));
  return *program;
}

std::optional<fs::path> find_default_firmware(const Target& target, const fs::path& qemu) {
  const std::string_view firmware = architecture(*target.arch).firmware;
  if (firmware.empty() || !(target.bios.empty() || target.bios == "default"))
    return std::nullopt;
  std::istringstream folders(capture({qemu, "-L", "help"}, tool_patience).output);
  std::error_code unreadable;
  for (std::string folder; std::getline(folders, folder);)
    if (fs::path path = fs::path(folder) / firmware; fs::is_regular_file(path, unreadable))
      return path;
  return std::nullopt;
}

std::shared_ptr<const Symbols> load_symbols(const Profile& profile, const fs::path& folder) try {
  return std::make_shared<Symbols>(read_symbols(folder / profile.target.symbols));
} catch (const InputError& error) {
  throw LocatedError(fmt::format("{}: symbols: {}", profile.origin("symbols"), error.what()));
}

void prepare_qemu(Profile& profile, const fs::path& folder, InputFinder& finder,
                  Experiment& experiment) {
  Target& target = profile.target;
  refuse_unbootable(profile);
  const fs::path qemu = find_qemu(profile, folder);
  if (target.clock != RunClock::host) {
    target.clock = choose_guest_clock(profile, qemu);
    experiment.ingredients["clock"] = name_of(target.clock);
  }
  if (profile.checkpoint) {
    experiment.ingredients["checkpoint"] = profile.checkpoint_name();
    // This extension's timer is lost in a restore, and unlike the machine's it cannot be woken.
    if (target.arch == Arch::rv64 && !target.kvm &&
        (target.cpu.empty() || target.cpu.starts_with("rv64")) &&
        (target.machine.empty() || target.machine.starts_with("virt")))
      target.cpu = (target.cpu.empty() ? "rv64" : target.cpu) + ",sstc=off";
  }
  use_reference_guest(target, finder.has_copies());
  if (target.kvm && (!describe_host().system.ends_with(architecture(*target.arch).host) ||
                     access("/dev/kvm", R_OK | W_OK) != 0)) {
    target.kvm = false;
    target.cpu = target.cpu == "host" ? "" : target.cpu;
    experiment.warnings.push_back(
        fmt::format("{}: this host has no usable KVM for {}, so the guest is emulated",
                    profile.origin("kvm"), name_of(*target.arch)));
  }
  try {
    experiment.base = {qemu_arguments(target, finder), folder, {}, true};
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", profile.origin("args"), error.what()));
  }
  experiment.base.argv.insert(experiment.base.argv.begin(), qemu);
  experiment.base.clock = target.clock;
  experiment.base.time_question = architecture(*target.arch).time_question;
  // A campaign that has moved on without them still resumes.
  if (!target.symbols.empty() && (!finder.has_copies() || fs::exists(folder / target.symbols)))
    experiment.base.symbols = load_symbols(profile, folder);
  RoleNamer roles(finder);
  const std::string version = capture({qemu, "--version"}, tool_patience).output;
  experiment.ingredients["qemu"] = valid_utf8(version.substr(0, version.find('\n')));
  experiment.ingredients["qemu arguments"] = quoted_line(qemu_arguments(target, roles));
  experiment.ingredients["arch"] = name_of(*target.arch);
  experiment.watch.add_unhashed("qemu", qemu);
  if (const auto firmware = find_default_firmware(target, qemu))
    experiment.ingredients["firmware"] =
        "sha256:" + experiment.watch.add("firmware", *firmware).sha256;
}

/// Where a word may name a file: as a whole, or as in --image=FILE and flash:w:FILE:i.
std::vector<Span> places_for_files(std::string_view word) {
  std::vector<Span> places{{0, word.size()}};
  const size_t equals = word.find('=');
  if (equals != word.npos && word.find_first_of(" \n") > equals)
    places.push_back({equals + 1, word.size()});
  // A word with blanks may be a script, whose files are as likely to be its output.
  if (word.find_first_of(" \n") != word.npos)
    return places;
  for (size_t begin = 0; begin < word.size();) {
    const size_t end = std::min(word.find_first_of("=,:@", begin), word.size());
    places.push_back({begin, end});
    begin = end + 1;
  }
  return places;
}

/// Gives `word` the paths of the kept copies, and `described` the files' roles.
void find_files_in(std::string& word, std::string& described, const std::string& role,
                   InputFinder& finder) {
  std::vector<std::tuple<Span, std::string, std::string>> files;
  for (size_t number = 0; const Span place : places_for_files(word)) {
    const std::string part = number++ == 0 ? role : fmt::format("{} part {}", role, number - 1);
    const std::string text = word.substr(place.begin, place.end - place.begin);
    if ((files.empty() || std::get<Span>(files.back()).end <= place.begin) && !text.empty() &&
        finder.is_input(part, text))
      files.emplace_back(place, part, finder.name(part, "command", text));
  }
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    const auto& [place, part, path] = *file;
    described.replace(place.begin, place.end - place.begin, "<" + part + ">");
    if (finder.has_copies())
      word.replace(place.begin, place.end - place.begin, path);
  }
}

void prepare_command(const Profile& profile, const fs::path& folder, InputFinder& finder,
                     Experiment& experiment) {
  const Target& target = profile.target;
  std::vector<std::string> words = target.command;
  std::vector<std::string> described = words;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool on_path = i == 0 && words[i].find('/') == std::string::npos;
    if (!on_path && (i == 0 || !target.inputs))
      find_files_in(words[i], described[i], fmt::format("command {}", i + 1), finder);
  }
  for (size_t i = 0; target.inputs && i < target.inputs->size(); ++i)
    finder.name(fmt::format("input {}", i + 1), "inputs", (*target.inputs)[i]);
  const auto program = find_program(words.front(), folder);
  if (!program)
    throw HostError(fmt::format(
        "{}: command: cannot start {}; it must be executable, and on PATH or "
        "given with a slash, as in ./{}",
        profile.origin("command"), words.front(), fs::path(words.front()).filename().string()));
  words.front() = *program;
  experiment.base = {words, folder};
  experiment.ingredients["command"] = quoted_line(described);
}

/// None if the farm has to answer the guest along the way.
std::shared_ptr<const LiteralFilter> last_marker_of(const Profile& profile) {
  auto filter = std::make_shared<LiteralFilter>();
  const bool only_listens = profile.faults.empty() && profile.shell_checks() == 0 &&
                            !profile.steers() &&
                            std::ranges::none_of(profile.stages, &Stage::types);
  const bool has_words = std::ranges::all_of(
      profile.stages.back().markers, [&](const auto& marker) { return filter->add(marker); });
  return only_listens && has_words ? filter : nullptr;
}

} // namespace

Experiment prepare_experiment(Profile profile, const fs::path& folder,
                              std::optional<RecordedInputs> recorded) {
  // A command that lists its inputs finds them where it starts.
  const bool among_copies =
      recorded && recorded->kept_in && (profile.target.inputs || !fs::is_directory(folder));
  const fs::path start = among_copies ? fs::absolute(*recorded->kept_in / "inputs") : folder;
  read_secrets(profile, true);
  Experiment experiment{.ingredients = parser_parts(profile)};
  InputFinder finder(profile, start, std::move(recorded), experiment.watch);
  if (profile.target.is_command())
    prepare_command(profile, start, finder, experiment);
  else
    prepare_qemu(profile, start, finder, experiment);
  if (!profile.faults.empty()) {
    prepare_faults(profile, experiment);
    experiment.ingredients["faults"] = quoted_line(profile.fault_descriptions());
  }
  experiment.base.eager = experiment.base.eager || profile.steers();
  if (profile.target.clock == RunClock::guest)
    experiment.base.environment = clock_environment(experiment.base.eager ? "eager" : "on");
  experiment.is_repeatable = profile.target.clock == RunClock::guest;
  experiment.base.last_marker = last_marker_of(profile);
  experiment.inputs = finder.inputs();
  for (const Input& input : experiment.inputs)
    experiment.ingredients[input.role] = "sha256:" + input.sha256;
  experiment.rules = std::make_shared<const ConsoleRules>(std::move(profile));
  return experiment;
}

LaunchSpec Experiment::launch_spec(uint64_t run, uint64_t seed) const {
  LaunchSpec spec = base;
  const unsigned drawn = draw_faults(profile().faults, seed);
  if (const auto faulted = faulted_argv.find(drawn); faulted != faulted_argv.end())
    spec.argv = faulted->second;
  for (size_t i = 0; i < profile().faults.size(); ++i)
    spec.has_disk_fault |=
        (drawn >> i & 1U) != 0 && profile().faults[i].kind == FaultKind::disk_error;
  spec.environment.push_back(fmt::format("BOOTFARM_RUN={}", run));
  spec.environment.push_back(fmt::format("BOOTFARM_SEED={}", seed));
  if (spec.is_qemu)
    for (const auto& words : {seed_arguments(seed), qmp_arguments(), run_arguments})
      spec.argv.insert(spec.argv.end(), words.begin(), words.end());
  if (spec.checkpoint)
    std::ranges::copy(spec.checkpoint->seed_arguments(seed), std::back_inserter(spec.argv));
  return spec;
}

std::string Experiment::shell_line(uint64_t run, uint64_t seed) const {
  if (base.is_qemu)
    return quoted_line(base.argv) + " " + quoted_line(seed_arguments(seed));
  return fmt::format("cd {} && {} {}", shell_quote(base.folder),
                     quoted_line(launch_spec(run, seed).environment), quoted_line(base.argv));
}

void read_secrets(Profile& profile, bool is_needed) {
  for (Stage& stage : profile.stages) {
    const auto refuse = [&](const std::string& problem) {
      if (is_needed)
        throw InputError(fmt::format("{}: stage '{}' {}", profile.name, stage.name, problem));
    };
    if (stage.send == withheld_send)
      refuse(
          fmt::format("types a secret, which no campaign keeps; give it again with --set "
                      "'stage.{}.send=\"...\\n\"', or put the profile back where it was",
                      stage.name));
    if (stage.send_env.empty())
      continue;
    const char* given = secure_getenv(stage.send_env.c_str());
    // A secret that was read from a file often has its line end still.
    std::string_view value = given != nullptr ? given : "";
    value = value.substr(0, value.find_last_not_of("\r\n") + 1);
    if (trim(value).empty())
      refuse(fmt::format("types ${}, which is empty or not set; export it", stage.send_env));
    else if (value.size() > limits::typed_line_bytes || value.find_first_of("\r\n") != value.npos)
      refuse(fmt::format("types ${}, which has to be one line of at most {} characters",
                         stage.send_env, limits::typed_line_bytes));
    else
      stage.send = std::string(value) + "\n";
  }
}

FingerprintParts parser_parts(const Profile& profile) {
  FingerprintParts parts = judging_parts(profile);
  if (profile.specification)
    parts["properties"] = "sha256:" + sha256_of_text(profile.specification->canonical());
  parts["parser"] = std::to_string(parser_version);
  return parts;
}

std::string fingerprint_of(const FingerprintParts& ingredients) {
  std::string text;
  for (const auto& [name, value] : ingredients)
    text += fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value);
  return sha256_of_text(text);
}

fs::path folder_of(const ProfileSource& source) {
  return fs::absolute(source.path).parent_path();
}

} // namespace bootfarm
