#pragma once

#include "host/files.hpp"
#include "host/machines/watched_code.hpp"
#include "models/text.hpp"

#include <map>

namespace bootfarm {

/// One run's orders for the plugin that plants bugs, and its answer.
class CodePlan {
public:
  /// Throws HostError.
  CodePlan(const WatchedCode& code, const std::map<uint64_t, std::string>& patches);

  Words qemu_arguments() const;
  /// '1' for each watched instruction that has run, and '0' for the others.
  std::string result() const;

private:
  Fd file_ = make_scratch_file();
  uint64_t watches_ = 0;
};

} // namespace bootfarm
