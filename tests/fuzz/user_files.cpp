// Profiles with their overrides, and lists of times between failures.

#include <cmath>

#include "models/limits.hpp"
#include "models/statistics/growth.hpp"
#include "parsers/failure_times.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

/// The first line is a --set, and the second a --fault.
void take_profile(std::string_view input) {
  ProfileSource source{"fuzz.toml"};
  for (auto* flags : {&source.overrides, &source.faults}) {
    const std::string_view line = input.substr(0, input.find('\n'));
    if (!line.empty())
      flags->emplace_back(line);
    input.remove_prefix(std::min(line.size() + 1, input.size()));
  }
  // What follows a form feed is the base.
  source.text = input.substr(0, input.find('\f'));
  if (source.text.size() < input.size())
    source.bases = {{"base/base.toml", std::string(input.substr(source.text.size() + 1))}};
  withhold_secrets(source);
  const Profile given = read_profile(source);
  expect(!given.stages.empty(), "a profile has a stage");
  judging_parts(given);
  given.fault_descriptions();
}

Inputs profile_seeds() {
  Inputs seeds = files_in("config", ".toml");
  seeds.push_back(R"(extends = "base"
[[stage]]
name = "more"
after = "kernel"
marker = "more"
deadline = "1s"
[[measure]]
name = "free"
pattern = 'free (\d+)'
min = 1
[gate]
remove = true
)"
                  "\f" +
                  read_file(fs::path(BOOTFARM_SOURCE) / "config/rv64.toml", limits::mib));
  for (std::string& seed : seeds)
    seed.insert(0, "stage[0].deadline=1m 30s\nnoise:rate=1/50,stage=kernel,p=2%\n");
  return seeds;
}

void take_failure_list(std::string_view input) {
  const auto times =
      read_failure_times({"fuzz.csv", std::string(input), {}, input.starts_with('\n')});
  expect(std::ranges::all_of(times, [](double time) { return time >= 0; }), "no time is negative");
  if (const auto growth = fit_growth(times))
    expect(std::isfinite(growth->faults) && growth->faults_left >= 0,
           "a fit has a number of faults");
}

Inputs failure_list_seeds() {
  return {"9 12 11 4 7 2 5 8 33 91\n",
          "Log\r\nNo;Time between\r\n1;1,5\r\n2;\"7,25\"\r\nTotal;8,75\r\n",
          "\ndate,elapsed\n2025-01-02,3 # first\n2025-01-09,10.5\n"};
}

} // namespace

const Target profile{take_profile, profile_seeds};
const Target failure_list{take_failure_list, failure_list_seeds};

} // namespace bootfarm::fuzz
