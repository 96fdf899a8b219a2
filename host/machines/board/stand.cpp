#include "host/machines/board/stand.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <map>
#include <mutex>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {

Stand& Stand::of(const std::string& port) {
  static std::mutex mutex;
  static std::map<std::string, Stand> stands;
  const std::scoped_lock guard(mutex);
  return stands.try_emplace(port, Stand{port}).first->second;
}

bool Stand::lock() {
  if (lock_file)
    return true;
  // Not the port itself, which may be a server's, or away while the board is off.
  const std::string path = "/run/lock/bootfarm-" + sha256_of_text(port).substr(0, 32);
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  // Linux refuses O_CREAT on another user's file in such a folder, even if it is there.
  Fd file(open(path.c_str(), flags | O_CREAT | O_EXCL, 0444));
  if (file)
    fchmod(file.get(), 0444);
  else if (errno == EEXIST)
    file = Fd(open(path.c_str(), flags));
  if (!file)
    throw HostError(describe_errno("cannot lock the board with " + path));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0)
    lock_file = std::move(file);
  return static_cast<bool>(lock_file);
}

std::string hook_failure(std::string_view name, const BackgroundTool::Result& result,
                         Duration deadline) {
  if (result.status == 0)
    return {};
  const std::string output = valid_utf8(result.output);
  const auto lines = some_lines(trim(output), 1, false);
  return fmt::format("{} {}{}{}", name,
                     result.status ? fmt::format("exited with status {}", *result.status)
                                   : "did not end within " + format_duration(deadline),
                     lines.empty() ? "" : ": ",
                     lines.empty() ? "" : clip(lines.front(), limits::signature_bytes));
}

} // namespace bootfarm
