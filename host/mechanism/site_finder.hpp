#pragma once

#include "host/files.hpp"
#include "models/mechanism/operators.hpp"

namespace bootfarm::mechanism {

struct SiteSearch {
  /// The bytes of the program, and of its debug information if that is a file of its own.
  std::string program;
  std::string debug_file;
  /// A pattern for the functions that get faults. Empty for all.
  std::string functions;
  /// Where the sources are now, if not where they were compiled.
  std::optional<fs::path> source_folder;
};

/// Every site of a program, with its place in the source where that is known. One that the source
/// contradicts is left out, and so is code without lines in a program that has them, such as a
/// static C library. Throws InputError, with the reason alone.
std::vector<Site> find_program_sites(const SiteSearch& search);

} // namespace bootfarm::mechanism
