#include "cli/flags.hpp"

#include <fmt/core.h>

#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

template <class Parse>
auto parse_flag(std::string_view flag, const FlagValue& typed, Parse parse)
    -> std::optional<decltype(parse(""))> {
  if (!typed)
    return std::nullopt;
  try {
    const auto value = parse(*typed);
    if (value == decltype(value){})
      throw InputError("give more than zero");
    return value;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
}

} // namespace

std::optional<uint64_t> integer_flag(std::string_view flag, const FlagValue& typed, uint64_t least,
                                     uint64_t most) {
  const auto value = typed ? parse_integer(*typed) : std::nullopt;
  if (typed && (!value || *value < least || *value > most))
    throw InputError(fmt::format("{}: '{}' will not do; give a whole number from {} to {}", flag,
                                 *typed, least, most));
  return value;
}

std::optional<Duration> duration_flag(std::string_view flag, const FlagValue& typed) {
  return parse_flag(flag, typed, parse_duration);
}

std::optional<uint64_t> size_flag(std::string_view flag, const FlagValue& typed) {
  return parse_flag(flag, typed, [](std::string_view text) { return parse_size(text); });
}

std::optional<double> share_flag(std::string_view flag, const FlagValue& typed) {
  return parse_flag(flag, typed, parse_share);
}

uint64_t seed_flag(const FlagValue& typed) {
  return integer_flag("--seed", typed, 0, UINT64_MAX).value_or(random_seed());
}

std::optional<size_t> jobs_flag(const FlagValue& typed) {
  return integer_flag("-j", typed, 1, limits::jobs);
}

std::map<std::string, std::string> label_flags(const Words& typed) {
  std::map<std::string, std::string> labels;
  for (const auto& label : typed) {
    const size_t equals = label.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw InputError(
          fmt::format("--label {}: write KEY=VALUE, as in --label commit=3f2a1c", label));
    labels[valid_utf8(label.substr(0, equals))] = valid_utf8(label.substr(equals + 1));
  }
  return labels;
}

Shard shard_flag(const FlagValue& shard, const FlagValue& seed) {
  if (!shard)
    return {};
  const std::string_view typed = *shard;
  const size_t slash = std::min(typed.find('/'), typed.size());
  const auto index = parse_integer(typed.substr(0, slash));
  const auto count = parse_integer(typed.substr(std::min(slash + 1, typed.size())));
  if (!index || !count || *index >= *count || *count > limits::shards)
    throw InputError(
        fmt::format("--shard {}: write I/N with I from 0 to N-1, as in 0/4, and N at most {}",
                    typed, limits::shards));
  if (!seed)
    throw InputError(
        "--shard needs --seed, the same for every shard, so that they make one campaign");
  return {*index, *count};
}

Tolerance tolerance_flags(const FlagValue& pass_rate, const FlagValue& time) {
  const auto share = share_flag("--pass-tolerance", pass_rate);
  try {
    return {share, time ? std::optional(parse_growth(*time)) : std::nullopt};
  } catch (const InputError& error) {
    throw InputError(fmt::format("--time-tolerance: {}", error.what()));
  }
}

} // namespace bootfarm
