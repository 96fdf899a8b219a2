#pragma once

#include "host/mutation/mutation_folder.hpp"
#include "workflows/campaign/campaign.hpp"

namespace bootfarm {

struct MutationOptions {
  /// Its path in the guest.
  std::string program;
  std::optional<std::string> debug_file;
  std::optional<std::string> source_folder;
  std::string functions;
  std::optional<double> min_score;
};

/// Learns which sites a plain boot reaches, and then boots once for each of some mutants.
CampaignResult study_mutants(ProfileSource source, const MutationOptions& mutation,
                             const CampaignOptions& options, Observer& observer);

/// As far as it has come.
Mutation read_mutation(const MutationFolder& folder);

} // namespace bootfarm
