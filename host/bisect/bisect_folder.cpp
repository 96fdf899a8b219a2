#include "host/bisect/bisect_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>
#include <csignal>
#include <set>
#include "host/bisect/repository.hpp"
#include "host/campaign/manifest_file.hpp"
#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {

bool BisectFolder::exists(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / "hunt.json", unreadable);
}

BisectFolder::BisectFolder(const fs::path& path, const std::optional<BisectOptions>& options)
    : path_(path) {
  fs::create_directories(path);
  lock_ = open_input(path);
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(path.string() +
                     " is locked: another bootfarm is hunting there; wait for that one");
  options_ = options ? *options : read_bisect_options(path / "hunt.json");
  source_ = options_.source;
  withhold({});
}

void BisectFolder::withhold(const std::vector<size_t>& stages) {
  options_.source = withhold_secrets(options_.source, stages);
  write_bisect_options(path_ / "hunt.json", options_);
}

CampaignFolder BisectFolder::step(size_t number) const {
  return {path_ / "steps" / fmt::format("{:04}", number)};
}

fs::path BisectFolder::build_file(const Revision& revision, std::string_view ending) const {
  return fs::absolute(path_) / "builds" / (revision.name + std::string(ending));
}

void BisectFolder::set_most_runs(std::optional<uint64_t> runs) {
  options_.most_runs = runs;
  write_bisect_options(path_ / "hunt.json", options_);
}

void BisectFolder::forget_build(const Revision& revision) const {
  if (!options_.build.empty())
    fs::remove(build_file(revision, ".status"));
}

bool BisectFolder::was_built(const Revision& revision) const {
  return options_.build.empty() || fs::exists(build_file(revision, ".status"));
}

std::optional<BisectFolder::Build> BisectFolder::build(
    const Revision& revision, const std::function<bool()>& is_unwanted) const {
  if (options_.build.empty())
    return Build{revision.name};
  Build build{build_file(revision, ""), build_file(revision, ".log")};
  const fs::path status = build_file(revision, ".status");
  if (!was_built(revision)) {
    const auto start = std::chrono::steady_clock::now();
    const fs::path source = fs::absolute(path_) / "source";
    check_out(options_.repository, revision.name, source);
    fs::remove_all(build.output);
    fs::create_directories(build.output);
    const Fd log = open_output(build.log, O_CREAT | O_TRUNC);
    uint64_t size = 0;
    const auto keep = [&](std::string_view piece) {
      write_at(log, std::exchange(size, size + piece.size()), piece, build.log);
    };
    // Only the user's own command meets the shell. All else is in its environment.
    const ToolResult result =
        run_tool({{"/bin/sh", "-c", options_.build},
                  source,
                  {"BOOTFARM_SOURCE=" + source.string(), "BOOTFARM_COMMIT=" + revision.name,
                   "BOOTFARM_OUTPUT=" + build.output.string()}},
                 {{}, keep, keep, is_unwanted});
    if (result.timed_out)
      return std::nullopt;
    // Neither is the commit's fault, so it must not be skipped for good.
    if (!result.succeeded && (result.status == 128 + SIGKILL || result.status == 128 + SIGTERM ||
                              fs::space(source).available < limits::mib))
      throw HostError(
          fmt::format("the build of {} was killed, or the disk is full; see {}, and resume",
                      revision.name, build.log.string()));
    // A power cut must not leave half an image in the cache.
    syncfs(log.get());
    replace_file(status, fmt::format("{}\n", result.status));
    build.took = std::chrono::steady_clock::now() - start;
  }
  if (read_file(status, limits::kib) != "0\n")
    build.output.clear();
  return build;
}

std::string sha256_of_tree(const fs::path& path) {
  if (!fs::is_directory(path))
    return sha256_of_file(path);
  std::set<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(path))
    if (entry.is_regular_file())
      files.insert(sha256_of_file(entry) + entry.path().lexically_relative(path).string());
  Sha256 hash;
  for (const auto& file : files)
    hash.add(file);
  return hash.hex();
}

} // namespace bootfarm
