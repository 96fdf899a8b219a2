#pragma once

#include <asio/io_context.hpp>

#include "host/machines/board/stand.hpp"

namespace bootfarm {

/// A board's port or the connection to its server, or else why there is none.
struct OpenedPort {
  Fd file;
  std::string problem;
  /// Another program has it, so the board may be somebody else's.
  bool is_busy = false;
};

/// Opens a local port as a raw line of 8N1, for this process alone. It does not block.
OpenedPort open_serial_port(asio::io_context& io, const PreparedBoard& prepared);

/// Connects to a serial server. `done` is called on the loop, within a few seconds.
void connect_to_server(asio::io_context& io, const Board& board,
                       std::function<void(OpenedPort)> done);

/// The link in `folder` that leads to `device`, or else nothing.
std::string link_to(const fs::path& device, const fs::path& folder);

} // namespace bootfarm
