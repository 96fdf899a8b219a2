#include "host/mechanism/study_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/json_file.hpp"
#include "host/mechanism/site_json.hpp"
#include "host/process/tool.hpp"
#include "models/text.hpp"
#include "parsers/mechanism/executable.hpp"

namespace bootfarm::mechanism {

// The members' names are the files' keys.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, name, functions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pair, program, name, args)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunLimits, slowdown, time, memory_bytes, output_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(View, k, clusters, reached_only, confidence, faults, intervals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Study, name, seed, mutants, programs, pairs, readable, limits,
                                   view, fingerprint, is_sandboxed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunEnd, status, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Golden, states, blocks, took, end, covered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FirstError, type, state, address)
// A study of format 1 has only the first four.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MutantResult, error, failure, states, status, diff,
                                                differs_untraced)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mutant, pair, site, run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Injection, sites, reached, mutants, runs)

namespace {

constexpr uint64_t batch_size = 100;

fs::path golden_file(const StudyFolder& folder, size_t pair) {
  return folder.states_file(pair).replace_extension(".json");
}

void copy_input(const fs::path& from, const fs::path& to, const std::string& origin) {
  if (std::error_code unreadable; !fs::is_regular_file(from, unreadable))
    throw InputError(fmt::format(
        "{}: there is no file {}; build it or mend the path, which is relative to the study",
        origin, from.string()));
  fs::copy_file(from, to);
  fs::permissions(to, fs::perms::owner_all);
}

void compile(const Program& program, const fs::path& home, const fs::path& to) {
  // Without optimisation, the code still has the source's statements.
  std::vector<std::string> words{require_tool("cc", "gcc"), "-O0", "-g", "-o", fs::absolute(to)};
  for (const std::string& source : program.sources)
    words.push_back(source.starts_with('/') ? source : "./" + source);
  words.insert(words.end(), program.flags.begin(), program.flags.end());
  if (const ToolResult compiler = run_tool({words, home}, {}); !compiler.succeeded)
    throw InputError(fmt::format("{}: {} does not compile:\n{}", program.origin, program.name,
                                 clip(trim(compiler.messages), 2000)));
}

/// Gives a hash of all that it has put there.
std::string gather(const Study& study, const fs::path& home, const StudyFolder& into) {
  Sha256 hash;
  fs::create_directories(into.program_file(0).parent_path());
  for (size_t i = 0; const Program& program : study.programs) {
    const fs::path file = into.program_file(i++);
    if (program.file.empty())
      compile(program, home, file);
    else
      copy_input(home / program.file, file, program.origin);
    try {
      const Code code = into.code(i - 1);
      if (code.entry == 0)
        throw InputError("it is a library; link it into a program");
      if (code.architecture != "x86_64")
        throw InputError(
            "only x86-64 can be traced; to plant bugs in it as your image boots, use `bootfarm "
            "sensitivity --mutate`");
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: {} cannot be studied: {}", program.origin, program.name, error.what()));
    }
    hash.add(sha256_of_file(file));
  }
  for (size_t i = 0; const Pair& pair : study.pairs) {
    const fs::path folder = into.input_folder(i++);
    fs::create_directories(folder / "files");
    if (pair.input.empty())
      replace_file(folder / "stdin", "");
    else
      copy_input(home / pair.input, folder / "stdin", pair.origin);
    hash.add(sha256_of_file(folder / "stdin"));
    for (const fs::path file : pair.files) {
      copy_input(home / file, folder / "files" / file.filename(), pair.origin);
      hash.add(file.filename().string() + sha256_of_file(home / file));
    }
  }
  return hash.hex();
}

} // namespace

bool StudyFolder::exists() const {
  std::error_code unreadable;
  return fs::is_regular_file(study_file(), unreadable);
}

Fd StudyFolder::lock() const {
  fs::create_directories(path);
  Fd folder = open_input(path);
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0)
    throw InputError(
        path.string() +
        " is in use by another bootfarm; wait for that, or use `bootfarm report` to look at it");
  return folder;
}

Study StudyFolder::adopt(Study study, const fs::path& home) const {
  if (!exists() && !fs::is_empty(path))
    throw InputError(path.string() + " holds something else; give -o a new folder");
  for (std::string& readable : study.readable) {
    if (std::error_code unreadable; !fs::exists(home / readable, unreadable))
      throw InputError(fmt::format(
          "readable: there is no {}; mend the path, which is relative to the study", readable));
    readable = fs::absolute(home / readable).lexically_normal();
  }
  const ScratchFolder draft;
  const std::string files = gather(study, home, {draft.path()});
  nlohmann::json settings = study;
  settings.erase("view");
  settings.erase("name");
  study.fingerprint = sha256_of_text(
      files + settings.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  if (!exists())
    fs::copy(draft.path(), path, fs::copy_options::recursive);
  else if (study.fingerprint != this->study().fingerprint)
    throw InputError(
        fmt::format("{0} has a study with other programs, inputs or limits; give -o a new folder, "
                    "or go on with `bootfarm mechanism {0}`",
                    path.string()));
  write_versioned(study_file(), study);
  return study;
}

Study StudyFolder::study() const {
  return read_versioned<Study>(study_file(), [](const Study& study) {
    const View& view = study.view;
    return !study.pairs.empty() && view.k >= 1 && view.k <= 8 && view.clusters >= 1 &&
           view.intervals >= 1 && std::ranges::all_of(study.pairs, [&](const Pair& pair) {
             return pair.program < study.programs.size();
           });
  });
}

std::optional<Golden> StudyFolder::golden(size_t pair) const {
  if (!fs::exists(golden_file(*this, pair)) || !fs::exists(states_file(pair)))
    return std::nullopt;
  return read_versioned<Golden>(golden_file(*this, pair),
                                [](const Golden& golden) { return golden.states > 0; });
}

void StudyFolder::save(size_t pair, const Golden& golden) const {
  write_versioned(golden_file(*this, pair), golden);
}

std::optional<Injection> StudyFolder::injection() const {
  if (!fs::exists(path / "mutants.json"))
    return std::nullopt;
  return read_versioned<Injection>(
      path / "mutants.json",
      [](const Injection& injection) {
        return std::ranges::all_of(injection.mutants, [&](const Mutant& mutant) {
          return mutant.pair < injection.reached.size() && !mutant.site.patches.empty();
        });
      },
      limits::mutant_list_bytes);
}

void StudyFolder::save(const Injection& injection) const {
  // A run needs only its own, and there may be very many.
  fs::create_directories(path / "mutants");
  std::map<uint64_t, Injection> batches;
  for (const Mutant& mutant : injection.mutants)
    if (mutant.run > 0)
      batches[mutant.run / batch_size].mutants.push_back(mutant);
  for (const auto& [number, batch] : batches)
    write_versioned(path / "mutants" / fmt::format("{}.json", number), batch);
  write_versioned(path / "mutants.json", injection);
}

Mutant StudyFolder::mutant(uint64_t run) const {
  if (const fs::path file = path / "mutants" / fmt::format("{}.json", run / batch_size);
      fs::exists(file))
    for (Mutant& mutant :
         read_versioned<Injection>(file, [](const Injection& /*batch*/) { return true; }).mutants)
      if (mutant.run == run && !mutant.site.patches.empty())
        return mutant;
  throw InputError(fmt::format("{} has no mutant {}; --format csv lists them", path.string(), run));
}

Results StudyFolder::results() const {
  Results results;
  const CampaignFolder runs = campaign();
  if (!runs.exists())
    return results;
  runs.read_runs([&](const RunRecord& record) {
    if (record.outcome.verdict == Verdict::error)
      return;
    std::string text = record.outcome.result;
    if (text.empty())
      if (const std::string console = console_text(runs.console_file(), record.console);
          console.starts_with(result_marker))
        text = console.substr(result_marker.size(), console.find('\n') - result_marker.size());
    if (text.empty())
      throw HostError(fmt::format("mutant {} left no result: {}; start the study anew", record.run,
                                  record.outcome.signature));
    results[record.run] = nlohmann::json::parse(text);
  });
  return results;
}

Code StudyFolder::code(size_t program) const {
  return read_executable(read_file(program_file(program), limits::program_bytes));
}

std::string StudyFolder::mutated(size_t program, const Site& site) const {
  std::string file = read_file(program_file(program), limits::program_bytes);
  const Code own = read_executable(file);
  for (const auto& [address, bytes] : site.patches)
    file.replace(own.offset + address - own.address, bytes.size(), bytes);
  return file;
}

std::string result_text(const MutantResult& result) {
  return nlohmann::json(result).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

} // namespace bootfarm::mechanism
