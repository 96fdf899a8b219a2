#include "host/checkpoint/qmp_dialogue.hpp"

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
    std::array<char, 4096> piece{};
    const ssize_t count = read(socket_->get(), piece.data(), piece.size());
    if (count <= 0)
      throw HostError("QEMU does not answer");
    unread_.append(piece.data(), static_cast<size_t>(count));
  }
  std::string line = unread_.substr(0, unread_.find('\n') + 1);
  unread_.erase(0, line.size());
  return line;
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
