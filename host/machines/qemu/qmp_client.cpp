#include "host/machines/qemu/qmp_client.hpp"

#include <sys/socket.h>

#include <cstring>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {

Fd QmpClient::connect() {
  std::array<Fd, 2> ends = make_socket_pair();
  socket_.open(std::move(ends[0]));
  unanswered_.clear();
  unread_.clear();
  return std::move(ends[1]);
}

void QmpClient::listen(const std::shared_ptr<void>& owner) {
  socket_.wait(WatchedFd::Wait::wait_read, [this, owner] {
    read();
    listen(owner);
  });
}

void QmpClient::close() {
  read();
  socket_.close();
}

void QmpClient::send(const std::string& command, Reply reply, const Json& arguments) {
  write({command, std::move(reply)}, arguments, nullptr);
}

void QmpClient::require(const std::string& command, const Json& arguments, Reply reply,
                        const Fd* file) {
  write({command, std::move(reply), true}, arguments, file);
}

void QmpClient::ask_monitor(std::string_view line, std::function<void(const std::string&)> reply) {
  send("human-monitor-command", [take = std::move(reply)](const Json& text) { take(text); },
       {{"command-line", line}});
}

/// Commands are few and short, so the socket always takes them whole.
void QmpClient::write(Request request, const Json& arguments, const Fd* file) {
  std::string text = Json{{"execute", request.command}, {"arguments", arguments}}.dump();
  iovec bytes{text.data(), text.size()};
  msghdr message{.msg_iov = &bytes, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  if (file != nullptr) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    const int number = file->get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  }
  sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  unanswered_.push_back(std::move(request));
}

void QmpClient::read() {
  using Kind = QmpMessage::Kind;
  unread_ += socket_.read();
  for (size_t end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
    const std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    const QmpMessage message = read_qmp(line);
    if (message.kind != Kind::answer && message.kind != Kind::refusal) {
      listener_(message);
    } else if (!unanswered_.empty()) {
      const Request request = std::move(unanswered_.front());
      unanswered_.pop_front();
      try {
        if (message.kind == Kind::refusal && request.is_required)
          throw HostError(fmt::format("QEMU refuses {}: {}", request.command, message.text));
        if (message.kind == Kind::answer && request.reply)
          request.reply(Json::parse(line).at("return"));
      } catch (const std::exception& error) {
        listener_({Kind::host_fault, error.what()});
      }
    }
  }
  if (unread_.size() > limits::mib)
    unread_.clear();
}

} // namespace bootfarm
