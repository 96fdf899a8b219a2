#include "host/machines/qemu/qmp_client.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include <fmt/core.h>

#include "models/errors.hpp"

namespace bootfarm {

std::string QmpDialogue::next_line() {
  constexpr int patience_ms = 60'000;
  while (unread_.find('\n') == std::string::npos) {
    pollfd answer{socket_->get(), POLLIN, 0};
    TEMP_FAILURE_RETRY(poll(&answer, 1, patience_ms));
    const std::string_view bytes = read_some(*socket_).value_or("");
    if (bytes.empty())
      throw HostError("QEMU does not answer");
    unread_ += bytes;
  }
  std::string line = unread_.substr(0, unread_.find('\n') + 1);
  unread_.erase(0, line.size());
  return line;
}

std::string QmpDialogue::events() {
  return unread_ += read_some(*socket_).value_or("");
}

nlohmann::json QmpDialogue::ask(const std::string& command, const nlohmann::json& arguments,
                                const Fd* file) {
  std::string request = nlohmann::json{{"execute", command}, {"arguments", arguments}}.dump();
  iovec bytes{request.data(), request.size()};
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
  sendmsg(socket_->get(), &message, MSG_NOSIGNAL);
  while (true) {
    const auto reply = nlohmann::json::parse(next_line());
    if (reply.contains("error"))
      throw HostError(
          fmt::format("QEMU refuses {}: {}", command, reply["error"].value("desc", "")));
    if (reply.contains("return"))
      return reply["return"];
  }
}

} // namespace bootfarm
