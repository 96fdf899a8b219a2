#include "host/process/watched_fd.hpp"

#include <unistd.h>

namespace bootfarm {

void WatchedFd::unwatch() {
  if (watcher_.is_open())
    watcher_.release();
}

void WatchedFd::close() {
  unwatch();
  file_ = {};
}

void WatchedFd::wait(Wait what, std::function<void()> ready) {
  if (!file_ || watcher_.is_open())
    return;
  watcher_.assign(file_.get());
  watcher_.async_wait(what, [this, ready = std::move(ready)](std::error_code cancelled) {
    if (cancelled || !file_)
      return;
    unwatch();
    ready();
  });
}

std::string_view WatchedFd::read() {
  // As large as a pipe, so that one read takes all that was in it.
  // On the heap, since thread-local storage comes out of the small stacks of the metrics server.
  static thread_local std::vector<char> buffer(65536);
  const ssize_t count = file_ ? ::read(file_.get(), buffer.data(), buffer.size()) : 0;
  if (count > 0)
    return {buffer.data(), static_cast<size_t>(count)};
  if (count == 0 || errno != EAGAIN)
    close();
  return {};
}

void WatchedFd::write(std::string& bytes) {
  const ssize_t count = file_ ? ::write(file_.get(), bytes.data(), bytes.size()) : -1;
  if (count >= 0)
    bytes.erase(0, static_cast<size_t>(count));
  else if (!file_ || errno != EAGAIN)
    bytes.clear();
}

} // namespace bootfarm
