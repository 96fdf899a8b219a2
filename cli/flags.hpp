#pragma once

#include "cli/commands.hpp"
#include "models/campaign/manifest.hpp"
#include "models/profile/gate.hpp"
#include "models/time.hpp"

namespace bootfarm {

// The value of a flag, if it was given. A bad one is an InputError that names the flag.

std::optional<uint64_t> integer_flag(std::string_view flag, const FlagValue& typed, uint64_t least,
                                     uint64_t most);
std::optional<Duration> duration_flag(std::string_view flag, const FlagValue& typed);
std::optional<uint64_t> size_flag(std::string_view flag, const FlagValue& typed);
std::optional<double> share_flag(std::string_view flag, const FlagValue& typed);

std::optional<size_t> jobs_flag(const FlagValue& typed);

/// --seed, or else a random one.
uint64_t seed_flag(const FlagValue& typed);

std::map<std::string, std::string> label_flags(const Words& typed);

/// Without the flag, the one shard that has every run.
Shard shard_flag(const FlagValue& shard, const FlagValue& seed);

Tolerance tolerance_flags(const FlagValue& pass_rate, const FlagValue& time);

} // namespace bootfarm
