#include "host/campaign/live_console.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <fmt/core.h>

namespace bootfarm {
namespace {

struct Address {
  sockaddr_un place{AF_UNIX, {}};
  /// The journal's owner.
  uid_t owner = 0;

  /// By the journal's identity, since a folder has many paths.
  explicit Address(const CampaignFolder& folder) {
    struct stat journal{};
    stat(folder.journal_file().c_str(), &journal);
    owner = journal.st_uid;
    fmt::format_to(&place.sun_path[1], "bootfarm-{}-{}", journal.st_dev, journal.st_ino);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&place); }
};

/// Also keeps the other side from holding this one up.
bool is_trusted(const Fd& peer, uid_t owner, timeval patience) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(peer.get(), SOL_SOCKET, option, &patience, sizeof patience);
  ucred who{};
  socklen_t size = sizeof who;
  return getsockopt(peer.get(), SOL_SOCKET, SO_PEERCRED, &who, &size) == 0 &&
         (who.uid == owner || who.uid == geteuid() || who.uid == 0);
}

bool receive(const Fd& peer, void* bytes, size_t size) {
  return size == 0 || std::cmp_equal(recv(peer.get(), bytes, size, MSG_WAITALL), size);
}

using AnswerHead = std::array<uint64_t, 4>;

} // namespace

LiveConsoleServer::LiveConsoleServer(const CampaignFolder& folder)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  // A campaign that cannot be followed is still worth running.
  if (bind(socket_.get(), Address(folder).get(), sizeof(sockaddr_un)) != 0 ||
      listen(socket_.get(), 8) != 0)
    socket_ = {};
}

void LiveConsoleServer::serve(
    const std::function<LiveConsole(const ConsoleQuestion&)>& answer) const {
  const Fd reader(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ConsoleQuestion question;
  if (!reader || !is_trusted(reader, geteuid(), {1, 0}) ||
      !receive(reader, &question, sizeof question))
    return;
  const LiveConsole console = answer(question);
  const AnswerHead head{console.run, static_cast<uint64_t>(console.launched_ns), console.finished,
                        console.packed.size()};
  send(reader.get(), head.data(), sizeof head, MSG_NOSIGNAL);
  send(reader.get(), console.packed.data(), console.packed.size(), MSG_NOSIGNAL);
}

std::optional<LiveConsole> ask_for_console(const CampaignFolder& folder, ConsoleQuestion question) {
  const Fd farm(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const Address address(folder);
  AnswerHead head{};
  if (connect(farm.get(), address.get(), sizeof(sockaddr_un)) != 0 ||
      !is_trusted(farm, address.owner, {0, 0}) ||
      send(farm.get(), &question, sizeof question, MSG_NOSIGNAL) < 0 ||
      !receive(farm, head.data(), sizeof head))
    return std::nullopt;
  LiveConsole console{head[0], static_cast<int64_t>(head[1]), head[2], std::string(head[3], '\0')};
  return receive(farm, console.packed.data(), console.packed.size()) ? std::optional(console)
                                                                     : std::nullopt;
}

} // namespace bootfarm
