#pragma once

#include <deque>

#include <nlohmann/json.hpp>

#include "host/process/watched_fd.hpp"
#include "parsers/qemu/qmp.hpp"

namespace bootfarm {

/// Speaks QEMU's machine protocol on the event loop. QEMU answers commands in their order.
class QmpClient {
public:
  using Json = nlohmann::json;
  using Reply = std::function<void(const Json&)>;
  using Listener = std::function<void(const QmpMessage&)>;

  /// `listener` gets the events. It gets a host fault if a reply throws, or a required command is
  /// refused.
  QmpClient(asio::io_context& io, Listener listener)
      : socket_(io), listener_(std::move(listener)) {}

  /// Gives the socket's other end, for QEMU. Throws HostError.
  Fd connect();
  /// `owner` is kept alive for as long as the client listens.
  void listen(const std::shared_ptr<void>& owner);
  /// Takes what has come, and listens no more.
  void close();

  /// `reply` gets the result. A refusal is dropped.
  void send(const std::string& command, Reply reply = {}, const Json& arguments = Json::object());
  /// The same for a command that has to succeed. `file` is passed along.
  void require(const std::string& command, const Json& arguments = Json::object(), Reply reply = {},
               const Fd* file = nullptr);
  /// Runs a command of the human monitor.
  void ask_monitor(std::string_view line, std::function<void(const std::string&)> reply);

private:
  struct Request {
    std::string command;
    Reply reply;
    bool is_required = false;
  };

  void write(Request request, const Json& arguments, const Fd* file);
  void read();

  WatchedFd socket_;
  Listener listener_;
  std::deque<Request> unanswered_;
  std::string unread_;
};

} // namespace bootfarm
