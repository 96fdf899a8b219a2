#pragma once

#include "host/campaign/folder.hpp"
#include "host/experiment/experiment.hpp"
#include "models/sensitivity/mutation.hpp"

namespace bootfarm {

/// A study of mutants on disk: its plan, a copy of its program, and a campaign for each part.
struct MutationFolder {
  fs::path path;

  static MutationFolder of(const CampaignFolder& part) {
    return {fs::canonical(part.path).parent_path()};
  }

  CampaignFolder campaign(MutationPart part) const { return {path / name_of(part)}; }
  bool exists() const;
  void save(const MutationPlan& plan, const std::string& program) const;
  /// These throw InputError if it is damaged.
  MutationPlan plan() const;
  /// Gives an experiment the program, and each of that part's runs its mutant.
  void load_into(Experiment& experiment, MutationPart part) const;
};

/// Throws InputError, with the reason alone.
WatchedCode watched_code_of(std::string program, bool is_firmware);

} // namespace bootfarm
