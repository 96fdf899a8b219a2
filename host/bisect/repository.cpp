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

/// Lets a new repository read another's objects, and fetch what a partial clone lacks from the same
/// remotes. A worktree would be recorded in the user's repository, and a clone needs every object.
void borrow_objects(const fs::path& repository, const fs::path& own,
                    const std::function<void(const fs::path&, const Words&)>& must) {
  const fs::path common =
      git(repository, {"rev-parse", "--path-format=absolute", "--git-common-dir"}).output;
  replace_file(own / ".git/objects/info/alternates", (common / "objects").string() + "\n");
  if (fs::exists(common / "shallow"))
    fs::copy_file(common / "shallow", own / ".git/shallow");
  std::istringstream settings(
      git(repository, {"config", "--local", "--null", "--get-regexp",
                       R"(^remote\..*\.(url|promisor|partialclonefilter)$)"})
          .output);
  for (std::string key, value;
       std::getline(settings, key) && std::getline(settings, value, '\0');) {
    const bool is_relative = key.ends_with(".url") && value.starts_with('.');
    must(own, {"config", "--add", key, is_relative ? (repository / value).string() : value});
  }
  // Builds ask `git describe` for their version.
  replace_file(own / ".git/packed-refs",
               git(repository, {"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"})
                   .output.append("\n"));
  if (fs::file_size(own / ".git/packed-refs") == 1)
    fs::remove(own / ".git/packed-refs");
}

/// Each one's path and commit.
std::map<std::string, std::string> submodules_of(const fs::path& checkout) {
  std::map<std::string, std::string> submodules;
  if (!fs::exists(checkout / ".gitmodules"))
    return submodules;
  std::istringstream entries(git(checkout, {"ls-files", "--stage", "-z"}).output);
  for (std::string facts, path;
       std::getline(entries, facts, '\t') && std::getline(entries, path, '\0');)
    if (facts.starts_with("160000 "))
      submodules[path] = facts.substr(7, facts.rfind(' ') - 7);
  return submodules;
}

} // namespace

std::vector<Revision> list_revisions(const fs::path& repository, const std::string& good,
                                     const std::string& bad) {
  if (const ToolResult found = git(repository, {"rev-parse", "--git-dir"}); !found.succeeded)
    throw InputError(
        found.messages.find("safe.directory") != std::string::npos
            ? fmt::format("git does not trust {}, which another user owns: {}", repository.string(),
                          trim(found.messages))
            : fmt::format("{} is not a git repository; name one with --repo", repository.string()));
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
  const auto must = [&](const fs::path& folder, const Words& words) {
    if (const ToolResult result = git(folder, words); !result.succeeded)
      throw HostError(fmt::format("cannot check out {} in {}: {}", commit, source.string(),
                                  trim(result.messages)));
  };
  if (!fs::exists(source / ".git")) {
    const fs::path draft = source.string() + ".new";
    fs::remove_all(draft);
    must(source.parent_path(),
         {"init", "--quiet",
          "--object-format=" + git(repository, {"rev-parse", "--show-object-format"}).output, "--",
          draft});
    borrow_objects(repository, draft, must);
    fs::remove_all(source);
    fs::rename(draft, source);
  }
  // A kill may have left it, and nobody else works here.
  fs::remove(source / ".git/index.lock");
  must(source, {"checkout", "--quiet", "--force", "--detach", commit});
  for (const auto& [path, own_commit] : submodules_of(source)) {
    // The user's own copy needs no network, unless it lacks the commit.
    if (fs::exists(repository / path / ".git") &&
        git(repository / path, {"cat-file", "-e", own_commit + "^{commit}"}).succeeded)
      check_out(repository / path, own_commit, source / path);
    else
      must(source,
           {"submodule", "update", "--quiet", "--init", "--recursive", "--force", "--", path});
  }
}

} // namespace bootfarm
