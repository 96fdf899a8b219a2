#include <fmt/core.h>

#include "host/machines/command/command_instance.hpp"
#include "host/machines/machine_type.hpp"
#include "host/process/tool.hpp"

namespace bootfarm {
namespace {

class CommandMachine : public Machine {
public:
  explicit CommandMachine(ProcessSpec command) : command_(std::move(command)) {}

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    return std::make_shared<CommandInstance>(command_, std::move(launch), std::move(sink))->start();
  }

  std::string command_line(const Launch& launch) const override {
    return fmt::format("cd {} && {} {}", shell_quote(command_.folder),
                       shell_line(launch.environment), shell_line(command_.argv));
  }

private:
  ProcessSpec command_;
};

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

SharedMachine prepare_command(const Preparation& preparation) {
  const auto& [profile, folder, finder, watch, fingerprint, warnings] = preparation;
  const Target& target = profile.target;
  Words words = target.command;
  Words described = words;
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
  fingerprint["command"] = shell_line(described);
  return std::make_shared<CommandMachine>(ProcessSpec{words, folder});
}

} // namespace

MachineType command_machine() {
  return {.name = "a command",
          .is_meant = [](const Target& target) { return !target.command.empty(); },
          .can = [](const Target& /*target*/) { return Capabilities{}; },
          // It takes a keeper, a script and the program that it waits for, and is likely to drive
          // one board.
          .needs =
              [](const Target& /*target*/) {
                return Needs{.least_memory = limits::mib, .tasks = 3, .usual_jobs = 1};
              },
          .prepare = prepare_command};
}

} // namespace bootfarm
