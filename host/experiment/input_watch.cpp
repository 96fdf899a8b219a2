#include "host/experiment/input_watch.hpp"

#include <sys/stat.h>

#include <fmt/core.h>

#include "host/files.hpp"
#include "models/errors.hpp"

namespace bootfarm {

Input InputWatch::add(std::string role, std::string path) {
  add_unhashed(std::move(role), std::move(path));
  Input& input = watched_.back().first;
  input.sha256 = sha256_of_file(input.path);
  return input;
}

void InputWatch::add_unhashed(std::string role, std::string path) {
  const Identity identity = identify(path);
  watched_.emplace_back(Input{std::move(role), std::move(path), {}}, identity);
}

InputWatch::Identity InputWatch::identify(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0)
    return {};
  // The change time, since a build can set the modification time back.
  return {static_cast<int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

bool InputWatch::was_rewritten() {
  bool rewritten = false;
  for (auto& [input, identity] : watched_) {
    const Identity now = identify(input.path);
    if (now == identity)
      continue;
    if (now == Identity{} || sha256_of_file(input.path) != input.sha256)
      throw HostError(fmt::format(
          "{} ({}) changed during the campaign, and no run since is counted; restore it and "
          "resume, "
          "or start again with --keep-inputs{}",
          input.path, input.role,
          input.role.starts_with("command") ? "; if it is no input, list those in target.inputs"
                                            : ""));
    identity = now;
    rewritten = true;
  }
  return rewritten;
}

} // namespace bootfarm
