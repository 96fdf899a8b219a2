#include "host/web_server.hpp"

#include "models/errors.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

#include <civetweb.h>
#include <fmt/format.h>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include <array>

namespace bootfarm {
namespace {

constexpr Duration longest_last_answer = 30s;

/// Binds once by itself, since the HTTP library does not say why it cannot.
std::string usable_address(const std::string& typed) {
  static const Pattern form(R"(^(?:\[?([^\[\]]*?)\]?:)?(\d{1,5})$)");
  const auto parts = form.groups(typed);
  if (parts.empty() || parse_integer(parts[2]) > 65535)
    throw InputError(
        fmt::format("--metrics: '{}' is no address; write HOST:PORT, as in 127.0.0.1:9464", typed));
  asio::io_context io;
  std::error_code error;
  const std::string host(parts[1].empty() || parts[1] == "localhost" ? "127.0.0.1" : parts[1]);
  const auto found = asio::ip::tcp::resolver(io).resolve(
      host, parts[2], asio::ip::resolver_base::numeric_service, error);
  if (error)
    throw InputError(
        fmt::format("--metrics: the host '{}' is unknown; give an address of this machine", host));
  const asio::ip::tcp::endpoint endpoint = *found.begin();
  try {
    const asio::ip::tcp::acceptor probe(io, endpoint);
  } catch (const std::system_error& failure) {
    throw HostError(
        fmt::format("--metrics: cannot listen on {}: {}; choose another port or address", typed,
                    failure.code().message()));
  }
  return fmt::format(fmt::runtime(endpoint.address().is_v6() ? "[{}]:{}" : "{}:{}"),
                     endpoint.address().to_string(), endpoint.port());
}

bool names_this_machine(const char* host) {
  static const Pattern own(R"((?i)^(?:localhost|[\d.]+|\[[\da-f:.]+\])(?::\d+)?$)");
  return host == nullptr || own.matches(host);
}

} // namespace

WebServer::WebServer(const std::string& address, std::map<std::string, Resource> resources)
    : resources_(std::move(resources)) {
  const std::string bound = usable_address(address);
  is_on_loopback_ = bound.starts_with("127.") || bound.starts_with("[::1]");
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    return static_cast<const WebServer*>(mg_get_request_info(connection)->user_data)
        ->answer(connection);
  };
  // A browser opens connections ahead of need, and each holds a thread until it times out.
  std::array<const char*, 7> options{"listening_ports",    bound.c_str(), "num_threads", "8",
                                     "request_timeout_ms", "5000"};
  context_ = mg_start(&callbacks, this, options.data());
  mg_server_port port{};
  if (context_ == nullptr || mg_get_server_ports(context_, 1, &port) != 1)
    throw HostError(fmt::format("--metrics: cannot listen on {}; choose another port", address));
  url_ = fmt::format("http://{}:{}/", bound.substr(0, bound.rfind(':')), port.port);
}

WebServer::~WebServer() {
  // The library drops what is written once it is stopping.
  if (answering_.try_lock_for(longest_last_answer))
    answering_.unlock();
  mg_stop(context_);
}

int WebServer::answer(mg_connection* connection) const {
  const std::shared_lock lock(answering_);
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  const auto refuse = [&](int status, const char* why) {
    mg_send_http_error(connection, status, "%s", why);
    return status;
  };
  const auto found = resources_.find(request.local_uri != nullptr ? request.local_uri : "");
  if (method != "GET" && method != "HEAD")
    return refuse(405, "this server is read-only");
  if (found == resources_.end())
    return refuse(404, "the report is at /, and the metrics at /metrics");
  if (found->second.is_private && is_on_loopback_ &&
      !names_this_machine(mg_get_header(connection, "Host")))
    return refuse(403, "ask for localhost or 127.0.0.1");
  try {
    const std::string content = found->second.content();
    const std::string reply = fmt::format(
        "HTTP/1.1 200 OK\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n{}",
        found->second.content_type, content.size(),
        method == "GET" ? std::string_view(content) : "");
    mg_write(connection, reply.data(), reply.size());
    return 200;
  } catch (const std::exception& error) {
    return refuse(503, error.what());
  }
}

} // namespace bootfarm
