#include "models/trend/ordering.hpp"

#include "models/errors.hpp"

#include <fmt/format.h>

#include <set>

namespace bootfarm {
namespace {

/// A rank, and for a number its length and its digits, so that no number is too long.
using VersionPart = std::tuple<int, size_t, std::string>;

std::vector<VersionPart> version_parts(std::string_view version) {
  constexpr std::string_view digits = "0123456789";
  constexpr auto before_release = spellings("dev", "alpha", "beta", "pre", "rc");
  enum Rank { early, end, word, number };
  const std::string text = lower_case(trim(version));
  std::vector<VersionPart> parts;
  for (size_t at = text.find_first_of(digits) == 1 && text[0] == 'v' ? 1 : 0; at < text.size();) {
    const bool is_number = digits.find(text[at]) != digits.npos;
    const size_t stop = std::min(is_number ? text.find_first_not_of(digits, at)
                                           : text.find_first_of("0123456789.-_+~/ ", at),
                                 text.size());
    const std::string part = text.substr(at, stop - at);
    const auto early_rank =
        static_cast<size_t>(std::ranges::find(before_release, part) - before_release.begin());
    if (const std::string plain = part.substr(std::min(part.find_first_not_of('0'), part.size()));
        is_number)
      parts.emplace_back(number, plain.size(), plain);
    else if (early_rank < before_release.size() || text[at] == '~')
      parts.emplace_back(early, early_rank, "");
    else if (!part.empty())
      parts.emplace_back(word, 0, part);
    at = std::max(stop, at + 1);
  }
  parts.emplace_back(end, 0, "");
  return parts;
}

void name_by_label(std::vector<Build>& builds, const std::string& label) {
  for (Build& build : builds) {
    if (!build.manifest.labels.contains(label))
      throw InputError(fmt::format(
          "--by: {} has no label '{}'; leave that folder out, or give its run --label {}=...",
          build.folder, label, label));
    build.name = build.manifest.labels.at(label);
  }
  if (std::ranges::all_of(builds, is_commit_hash, &Build::name) &&
      std::ranges::any_of(builds, [](const Build& build) {
        return build.name.find_first_of("abcdefABCDEF") != std::string::npos;
      }))
    throw InputError(
        fmt::format("--by: the label '{}' holds hashes, which have no order; leave --by out to go "
                    "by each campaign's start",
                    label));
}

bool do_profiles_take_turns(const std::vector<Build>& builds) {
  std::set<std::string> left;
  for (size_t i = 1; i < builds.size(); ++i)
    if (builds[i].manifest.profile != builds[i - 1].manifest.profile) {
      left.insert(builds[i - 1].manifest.profile);
      if (left.contains(builds[i].manifest.profile))
        return true;
    }
  return false;
}

} // namespace

bool is_commit_hash(std::string_view text) {
  return text.size() >= 7 && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

bool is_earlier_version(std::string_view left, std::string_view right) {
  return version_parts(left) < version_parts(right);
}

std::vector<std::vector<Build>> arrange_histories(std::vector<Build> builds,
                                                  const std::optional<std::string>& label) {
  std::ranges::stable_sort(builds, {}, [](const Build& build) {
    return std::tuple(build.manifest.started, build.manifest.started_microseconds,
                      version_parts(build.folder));
  });
  if (label) {
    name_by_label(builds, *label);
    std::ranges::stable_sort(builds, is_earlier_version, &Build::name);
  }
  const bool has_variants =
      do_profiles_take_turns(builds) || std::ranges::any_of(builds, [](const Build& build) {
        return build.manifest.parts.size() > 1;
      });
  std::map<std::string, std::vector<Build>> by_profile;
  for (Build& build : builds)
    by_profile[has_variants ? build.manifest.profile : ""].push_back(std::move(build));
  std::vector<std::vector<Build>> histories;
  histories.reserve(by_profile.size());
  for (auto& [profile, history] : by_profile)
    histories.push_back(std::move(history));
  return histories;
}

} // namespace bootfarm
