#include "host/process/watched_fd.hpp"

#include <sys/ioctl.h>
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
  const auto bytes = file_ ? read_some(file_) : std::nullopt;
  if (!bytes)
    close();
  return bytes.value_or("");
}

bool WatchedFd::is_drained() const {
  int waiting = 0;
  return ioctl(file_.get(), FIONREAD, &waiting) < 0 || waiting == 0;
}

void WatchedFd::write(std::string& bytes) {
  const ssize_t count = file_ ? ::write(file_.get(), bytes.data(), bytes.size()) : -1;
  if (count >= 0)
    bytes.erase(0, static_cast<size_t>(count));
  else if (!file_ || errno != EAGAIN)
    bytes.clear();
}

} // namespace bootfarm
