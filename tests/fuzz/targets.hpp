#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/files.hpp"

// Each target takes any bytes. It may refuse them with an InputError; any other exception, and any
// broken expectation, is a fault.
namespace bootfarm::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  void (*take)(std::string_view input);
  /// Sound inputs to start from.
  Inputs (*seeds)();
};

const std::map<std::string, Target>& targets();

/// False if it was refused.
bool try_input(const Target& target, std::string_view input);

/// Throws std::logic_error.
void expect(bool holds, const char* what);

/// The files in a folder of the source tree, if it is there, whose names end so.
Inputs files_in(const std::string& folder, std::string_view ending = {});

/// A file that holds `content` until the next call with this name.
fs::path scratch_file(const std::string& name, std::string_view content);

extern const Target console, dialects, ktap, journal, manifest, qmp, formula, specification, trace,
    elf, c_source, cpio, profile, failure_list, telnet, collected, write_log, fat;

} // namespace bootfarm::fuzz
