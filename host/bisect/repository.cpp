#include "host/bisect/repository.hpp"

#include <fmt/core.h>
#include <map>
#include <sstream>
#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

ToolResult git(const fs::path& folder, std::vector<std::string> words) {
  // Inside a hook, these would point at the user's own checkout.
  words.insert(words.begin(),
               {require_tool("env", "coreutils"), "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u",
                "GIT_INDEX_FILE", require_tool("git", "git"), "-C", folder});
  std::string output;
  ToolResult result =
      run_tool({std::move(words)}, {.on_output = [&](std::string_view piece) { output += piece; }});
  result.output = trim(output);
  return result;
}

std::string resolve_revision(const fs::path& repository, std::string_view flag,
                             const std::string& revision) {
  const ToolResult found = git(
      repository, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (!found.succeeded)
    throw InputError(fmt::format("{}: {} has no revision '{}'; give a commit, a tag or a branch",
                                 flag, repository.string(), revision));
  return found.output;
}

} // namespace

std::vector<Revision> list_revisions(const fs::path& repository, const std::string& good,
                                     const std::string& bad) {
  if (!git(repository, {"rev-parse", "--git-dir"}).succeeded)
    throw InputError(
        fmt::format("{} is not a git repository; name one with --repo", repository.string()));
  const std::string from = resolve_revision(repository, "--good", good);
  const std::string to = resolve_revision(repository, "--bad", bad);
  if (from == to || !git(repository, {"merge-base", "--is-ancestor", from, to}).succeeded)
    throw InputError(
        fmt::format("--good {} does not come before --bad {}; give an ancestor, such as what git "
                    "merge-base names",
                    good, bad));
  const auto list = [&](uint64_t most, const std::string& range) {
    return git(repository,
               {"rev-list", "--no-commit-header", "--topo-order", "--reverse",
                "--format=%H %P%x00%s", fmt::format("--max-count={}", most), range, "--"})
               .output +
           "\n";
  };
  std::istringstream lines(list(1, from) + list(limits::commits + 1, from + ".." + to));
  std::vector<Revision> revisions;
  std::map<std::string, size_t> places;
  for (std::string hashes; std::getline(lines, hashes, '\0');) {
    Revision& revision = revisions.emplace_back();
    std::getline(lines, revision.title);
    std::istringstream words(hashes);
    words >> revision.name;
    for (std::string parent; words >> parent;)
      if (places.contains(parent))
        revision.parents.push_back(places[parent]);
    places[revision.name] = revisions.size() - 1;
  }
  if (revisions.size() > limits::commits + 1)
    throw InputError(fmt::format("over {} commits lie between {} and {}; give closer ends",
                                 limits::commits, good, bad));
  return revisions;
}

void check_out(const fs::path& repository, const std::string& commit, const fs::path& source) {
  const auto must = [&](const ToolResult& result) {
    if (!result.succeeded)
      throw HostError(fmt::format("cannot check out {} in {}: {}", commit, source.string(),
                                  trim(result.messages)));
  };
  if (!fs::exists(source)) {
    // A clone that borrows the objects, since a worktree would be recorded in the user's
    // repository.
    const fs::path draft = source.string() + ".new";
    fs::remove_all(draft);
    const std::string objects =
        git(repository, {"rev-parse", "--path-format=absolute", "--git-common-dir"}).output;
    must(git(source.parent_path(),
             {"clone", "--quiet", "--shared", "--no-checkout", "--", objects, draft}));
    fs::rename(draft, source);
  }
  // A kill may have left it, and nobody else works here.
  fs::remove(source / ".git/index.lock");
  must(git(source, {"checkout", "--quiet", "--force", "--detach", commit}));
}

} // namespace bootfarm
