#include "host/machines/board/serial_port.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <csignal>
#include <fstream>

#include <fmt/core.h>
#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/serial_port.hpp>

namespace bootfarm {
namespace {

constexpr Duration connect_patience = 5s;

/// An option of Asio's serial port, whose own for the rate lacks some that boards use.
struct ConsoleLine {
  unsigned baud = 0;

  void store(termios& line, std::error_code& error) const {
    // With HUPCL each close would drop DTR, which resets some boards.
    line.c_cflag &= ~static_cast<tcflag_t>(HUPCL | CRTSCTS | CSTOPB);
    line.c_iflag &= ~static_cast<tcflag_t>(IXOFF | IXANY);
    error = cfsetspeed(&line, baud) == 0 ? std::error_code()
                                         : std::make_error_code(std::errc::invalid_argument);
  }
};

/// minicom and ser2net leave such a file.
bool has_terminal_lock(const fs::path& device) {
  pid_t holder = 0;
  std::ifstream("/run/lock/LCK.." + device.filename().string()) >> holder;
  return holder > 0 && (kill(holder, 0) == 0 || errno == EPERM);
}

} // namespace

std::string link_to(const fs::path& device, const fs::path& folder) {
  std::error_code missing;
  for (const auto& link : fs::directory_iterator(folder, missing))
    if (fs::canonical(link, missing) == device)
      return link.path();
  return {};
}

OpenedPort open_serial_port(asio::io_context& io, const PreparedBoard& prepared) {
  Stand& stand = *prepared.stand;
  const std::string& name = prepared.board.serial;
  const auto busy = [&] {
    return OpenedPort{{}, name + " is busy; close the terminal program that has it open", true};
  };
  std::error_code error;
  const fs::path device =
      fs::canonical(stand.lasting_name.empty() ? stand.port : stand.lasting_name, error);
  if (error)
    return {{}, name + " is missing; check its cable, and its name under /dev/serial/by-path"};
  if (has_terminal_lock(device))
    return busy();
  // Asio changes a port's settings as it opens it, which must not happen to a port that is in use.
  Fd file(open(device.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  int is_exclusive = 0;
  if (file ? flock(file.get(), LOCK_EX | LOCK_NB) != 0 ||
                 (ioctl(file.get(), TIOCGEXCL, &is_exclusive) == 0 && is_exclusive != 0)
           : errno == EBUSY)
    return busy();
  if (!file)
    return {{},
            describe_errno("cannot open " + name) +
                (errno == EACCES ? "; join the group dialout" : "")};
  asio::serial_port port(io);
  if (port.open(device, error))
    return {{}, fmt::format("{} is no serial port: {}", name, error.message())};
  if (port.set_option(ConsoleLine{prepared.board.baud}, error))
    return {
        {},
        fmt::format("{} does not take {} baud; use a standard rate", name, prepared.board.baud)};
  if (device == stand.port)
    stand.lasting_name = link_to(device, "/dev/serial/by-path");
  return {std::move(file)};
}

void connect_to_server(asio::io_context& io, const Board& board,
                       std::function<void(OpenedPort)> done) {
  using asio::ip::tcp;
  struct Attempt {
    tcp::resolver resolver;
    tcp::socket socket;
    asio::steady_timer timer;
    std::string name;
    std::function<void(OpenedPort)> done;

    void end(std::error_code error) {
      if (!done)
        return;
      timer.cancel();
      OpenedPort opened;
      if (error) {
        opened.problem = fmt::format("cannot connect to {}: {}", name, error.message());
        std::ignore = socket.close(error);
      } else {
        opened.file = Fd(socket.release());
        // A server that has lost its power sends nothing, and must not pass for a silent board.
        for (const auto& [level, option, value] : {std::tuple{SOL_SOCKET, SO_KEEPALIVE, 1},
                                                   {IPPROTO_TCP, TCP_NODELAY, 1},
                                                   {IPPROTO_TCP, TCP_KEEPIDLE, 1},
                                                   {IPPROTO_TCP, TCP_KEEPINTVL, 1},
                                                   {IPPROTO_TCP, TCP_USER_TIMEOUT, 5000}})
          setsockopt(opened.file.get(), level, option, &value, sizeof value);
        fcntl(opened.file.get(), F_SETFL, O_NONBLOCK);
      }
      std::exchange(done, nullptr)(std::move(opened));
    }
  };
  const auto attempt = std::make_shared<Attempt>(Attempt{tcp::resolver(io), tcp::socket(io),
                                                         asio::steady_timer(io, connect_patience),
                                                         board.serial, std::move(done)});
  attempt->timer.async_wait([attempt](std::error_code cancelled) {
    if (!cancelled)
      attempt->end(std::make_error_code(std::errc::timed_out));
  });
  attempt->resolver.async_resolve(
      board.host, board.service, tcp::resolver::numeric_service,
      [attempt](std::error_code error, const tcp::resolver::results_type& places) {
        if (error || !attempt->done)
          return attempt->end(error);
        asio::async_connect(attempt->socket, places,
                            [attempt](std::error_code refused, const tcp::endpoint& /*place*/) {
                              attempt->end(refused);
                            });
      });
}

} // namespace bootfarm
