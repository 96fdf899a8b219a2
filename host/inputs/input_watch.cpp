#include "host/inputs/input_watch.hpp"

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
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    return {};
  return {{static_cast<int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
           status.st_mtim.tv_nsec},
          {static_cast<int64_t>(status.st_nlink), status.st_mode, status.st_uid, status.st_gid},
          {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

bool InputWatch::was_rewritten() {
  bool rewritten = false;
  for (auto& [input, identity] : watched_) {
    const Identity now = identify(input.path);
    if (now == identity)
      continue;
    const bool looks_unwritten = now.content == identity.content;
    if (now == Identity{} ||
        (input.sha256.empty() ? !looks_unwritten : sha256_of_file(input.path) != input.sha256))
      throw HostError(fmt::format(
          "{} ({}) changed during the campaign, and no run since is counted; restore it and "
          "resume, "
          "or start again with --keep-inputs{}",
          input.path, input.role,
          input.role.starts_with("command") || input.role.starts_with("file ")
              ? "; if it is no input, list those in target.inputs"
              : ""));
    rewritten = rewritten || !looks_unwritten ||
                (!input.sha256.empty() && now.attributes == identity.attributes);
    identity = now;
  }
  return rewritten;
}

} // namespace bootfarm
