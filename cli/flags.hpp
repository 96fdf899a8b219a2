#pragma once

#include "cli/commands.hpp"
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

} // namespace bootfarm
