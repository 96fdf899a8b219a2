#include "host/shake/shake_folder.hpp"

#include "host/json_file.hpp"

namespace bootfarm {

// The members' names are the file's keys.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shift, kind, program, start, delay, factor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShakeFinding, failure_class, signature, excerpt, runs, cause,
                                   reproduce, tries, repeated, step, is_margin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShakeResult, most_runs, seed, programs, runs, shifted, boots,
                                   findings, gaps, is_complete)

bool ShakeFolder::exists() const {
  std::error_code unreadable;
  return fs::exists(path / "shake.json", unreadable);
}

CampaignFolder ShakeFolder::step(uint64_t number) const {
  return {path / "steps" / std::to_string(number)};
}

ShakeResult ShakeFolder::result() const {
  return read_versioned<ShakeResult>(path / "shake.json", [](const ShakeResult& result) {
    return result.most_runs <= limits::shaken_runs &&
           std::ranges::none_of(result.findings, [](const auto& one) { return one.runs.empty(); });
  });
}

void ShakeFolder::save(const ShakeResult& result) const {
  write_versioned(path / "shake.json", result);
}

} // namespace bootfarm
