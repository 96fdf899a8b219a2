#include "host/machines/user_command.hpp"

#include <fmt/core.h>

#include "host/process/tool.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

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
                   const std::string& key, InputFinder& finder) {
  std::vector<std::tuple<Span, std::string, std::string>> files;
  for (size_t number = 0; const Span place : places_for_files(word)) {
    const std::string part = number++ == 0 ? role : fmt::format("{} part {}", role, number - 1);
    const std::string text = word.substr(place.begin, place.end - place.begin);
    if ((files.empty() || std::get<Span>(files.back()).end <= place.begin) && !text.empty() &&
        finder.is_input(part, key, text))
      files.emplace_back(place, part, finder.name(part, key, text));
  }
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    const auto& [place, part, path] = *file;
    described.replace(place.begin, place.end - place.begin, "<" + part + ">");
    if (finder.has_copies())
      word.replace(place.begin, place.end - place.begin, path);
  }
}

} // namespace

UserCommand find_command(const Words& words, const std::string& role, const std::string& key,
                         size_t hashed, const Preparation& preparation) {
  UserCommand command{{words, preparation.finder.folder_for(key)}, words};
  Words& argv = command.process.argv;
  const bool is_on_path = words.front().find('/') == std::string::npos;
  for (size_t i = is_on_path ? 1 : 0; i < std::min(words.size(), hashed); ++i)
    find_files_in(argv[i], command.described[i],
                  role.empty() ? "file " + words[i] : fmt::format("{} {}", role, i + 1), key,
                  preparation.finder);
  const auto program = find_program(argv.front(), command.process.folder);
  if (!program)
    throw HostError(
        fmt::format("{}: {}: cannot start {}; it must be executable, and on PATH or "
                    "given with a slash, as in ./{}",
                    preparation.profile.origin(key), key, argv.front(),
                    fs::path(argv.front()).filename().string()));
  argv.front() = *program;
  return command;
}

void find_listed_inputs(const Preparation& preparation) {
  const auto& inputs = preparation.profile.target.inputs;
  for (size_t i = 0; inputs && i < inputs->size(); ++i)
    preparation.finder.name(fmt::format("input {}", i + 1), "inputs", (*inputs)[i]);
}

} // namespace bootfarm
