#pragma once

#include "models/advice.hpp"
#include "workflows/campaign/observer.hpp"
#include "workflows/init/init_target.hpp"

namespace bootfarm {

struct InitOptions {
  TargetDescription target;
  std::optional<std::string> name;
  std::optional<std::string> file;
  /// The pattern of the ready line, if it is no usual prompt.
  std::optional<std::string> ready;
  Words allow;
  uint64_t boots = 0;
  /// Deadlines are this many times the slowest time seen.
  double margin = 0;
  Duration timeout{};
  /// Who logs in, and the variable that holds the password. By default, root with none.
  std::optional<std::string> user;
  std::optional<std::string> password_variable;
  bool keeps_host_clock = false;
};

struct InitResult {
  fs::path file;
  Profile profile;
  /// No usual prompt showed, so the last line stands in for one.
  bool is_guessed = false;
  /// Why the image did not become ready. No file is written then.
  std::vector<Advice> failure;
  /// Where the console of that boot is kept.
  fs::path console;
};

/// Boots an image, and writes a profile for it.
InitResult draft_profile(const InitOptions& options, Observer& observer);

} // namespace bootfarm
