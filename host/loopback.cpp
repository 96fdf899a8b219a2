#include "host/loopback.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include "host/files.hpp"
#include "models/errors.hpp"

namespace bootfarm {

uint16_t free_loopback_port(uint16_t wanted) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, htons(wanted), {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), general, size) != 0 || getsockname(probe.get(), general, &size) != 0)
    throw HostError(describe_errno(fmt::format("cannot listen on 127.0.0.1:{}", wanted)));
  return ntohs(address.sin_port);
}

} // namespace bootfarm
