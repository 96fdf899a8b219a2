#pragma once

#include "host/campaign/folder.hpp"
#include "models/mechanism/behaviour.hpp"

namespace bootfarm::mechanism {

/// A study on disk. It has its own copies of the programs and their inputs.
struct StudyFolder {
  fs::path path;

  fs::path study_file() const { return path / "study.json"; }
  fs::path program_file(size_t program) const {
    return path / "programs" / std::to_string(program + 1);
  }
  /// Holds `stdin` and `files/`.
  fs::path input_folder(size_t pair) const { return path / "inputs" / std::to_string(pair + 1); }
  fs::path states_file(size_t pair) const {
    return path / "golden" / (std::to_string(pair + 1) + ".states");
  }
  /// The start of a golden run's standard output. A study of format 1 has none.
  fs::path output_file(size_t pair) const { return states_file(pair).replace_extension(".out"); }
  CampaignFolder campaign() const { return {path / "runs"}; }
  fs::path scratch() const { return path / "scratch"; }

  bool exists() const;
  /// Throws InputError if another process holds it.
  Fd lock() const;

  /// Compiles and copies what `study` names, relative to `home`. If the folder has a study
  /// already, it has to be this one.
  Study adopt(Study study, const fs::path& home) const;
  Study study() const;

  std::optional<Golden> golden(size_t pair) const;
  void save(size_t pair, const Golden& golden) const;
  std::optional<Injection> injection() const;
  void save(const Injection& injection) const;

  Mutant mutant(uint64_t run) const;

  /// From the campaign's journal.
  Results results() const;

  Code code(size_t program) const;
  /// The program's file with a fault in it.
  std::string mutated(size_t program, const Site& site) const;
};

/// What `mechanism mutant` prints before the result. A study of format 1 has such a line as each
/// mutant's console.
constexpr std::string_view result_marker = "bootfarm-mutant: ";
std::string result_text(const MutantResult& result);

} // namespace bootfarm::mechanism
