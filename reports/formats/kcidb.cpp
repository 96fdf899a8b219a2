#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/formats/formats.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

constexpr size_t longest_log_excerpt = 16384;

std::string value_in(const std::map<std::string, std::string>& map, const std::string& key,
                     const std::string& fallback = {}) {
  const auto found = map.find(key);
  return found == map.end() ? fallback : printable(found->second);
}

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

/// Gives the object's id, which KCIDB wants to start with the origin.
std::string add_object(Json& list, const std::string& origin, const std::string& name,
                       const Json& fields) {
  Json object{{"id", origin + ":" + name}, {"origin", origin}};
  if (std::none_of(list.begin(), list.end(),
                   [&](const Json& other) { return other["id"] == object["id"]; })) {
    object.update(fields);
    list.push_back(object);
  }
  return object["id"];
}

std::string patchset_hash(const Manifest& manifest) {
  std::string hash = lower_case(value_in(manifest.labels, "patchset_hash"));
  if (!hash.empty() && (hash.size() != 64 || !consists_of(hash, "0123456789abcdef")))
    throw InputError(fmt::format("KCIDB refuses the label patchset_hash={}; give a SHA-256", hash));
  return hash;
}

/// A test has to belong to a build, and that to a checkout. The labels tell what is known of them.
std::string add_build(Json& report, const std::string& origin, const Manifest& manifest) {
  const std::string commit = lower_case(value_in(manifest.labels, "commit"));
  // An empty hash says that no patch was applied, and KCIDB groups checkouts by it and the commit.
  Json checkout{{"start_time", manifest.started}, {"patchset_hash", patchset_hash(manifest)}};
  if (!commit.empty())
    checkout[commit.size() == 40 && consists_of(commit, "0123456789abcdef") ? "git_commit_hash"
                                                                            : "git_commit_name"] =
        commit;
  if (const auto url = value_in(manifest.labels, "repository"); url.starts_with("https://"))
    checkout["git_repository_url"] = url;
  for (const auto& [label, field] :
       {std::pair{"branch", "git_repository_branch"}, {"tree", "tree_name"}})
    if (manifest.labels.contains(label))
      checkout[field] = value_in(manifest.labels, label);

  const std::string name =
      (commit.empty() ? manifest.fingerprint : commit) + patchset_hash(manifest);
  Json build{{"checkout_id", add_object(report["checkouts"], origin, name, checkout)},
             {"comment", printable(manifest.kernel_version)}};
  if (const Architecture* arch = find_architecture(value_in(manifest.ingredients, "arch"));
      arch != nullptr && !arch->linux_name.empty())
    build["architecture"] = arch->linux_name;
  return add_object(report["builds"], origin,
                    commit + patchset_hash(manifest) + manifest.fingerprint, build);
}

void add_test(Json& report, const Conclusion& conclusion) {
  const Manifest& manifest = conclusion.manifest;
  const std::string origin = value_in(manifest.labels, "origin", "bootfarm");
  if (!consists_of(origin, "abcdefghijklmnopqrstuvwxyz0123456789_"))
    throw InputError(fmt::format(
        "KCIDB refuses the label origin={}; an origin has a-z, 0-9 and _ only", origin));
  std::string build = value_in(manifest.labels, "build_id");
  if (build.empty())
    build = add_build(report, origin, manifest);
  else if (build.find(':') == std::string::npos)
    build = origin + ":" + build;

  // DONE is a test that ran and has no verdict.
  const char* status =
      std::array{"PASS", "DONE", "FAIL"}.at(static_cast<size_t>(conclusion.decision));
  add_object(
      report["tests"], origin,
      fmt::format("{}-{}-{}-{}-{}-{}-{}.{}", conclusion.kind, printable(manifest.profile),
                  manifest.fingerprint, manifest.seed, manifest.plan.shard.index,
                  printable(manifest.host.name), manifest.started, manifest.started_microseconds),
      {{"build_id", build},
       {"path", "boot.bootfarm." + conclusion.kind},
       {"status", status},
       {"comment", printable(conclusion.headline)},
       {"start_time", manifest.started},
       {"duration", to_seconds(conclusion.elapsed)},
       {"environment",
        {{"comment", value_in(manifest.ingredients, "qemu", "a console")},
         {"misc", {{"platform", manifest.profile}}}}},
       {"log_excerpt", clip(as_text({{conclusion}}, {}), longest_log_excerpt)},
       {"misc", Json::parse(conclusion.json)}});
}

} // namespace

std::string as_kcidb(const Document& document) {
  Json report{{"version", {{"major", 5}, {"minor", 3}}},
              {"checkouts", Json::array()},
              {"builds", Json::array()},
              {"tests", Json::array()}};
  for (const Conclusion& conclusion : document.conclusions)
    add_test(report, conclusion);
  return json_line(report);
}

} // namespace bootfarm
