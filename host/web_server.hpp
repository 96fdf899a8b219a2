#pragma once

#include <functional>
#include <map>
#include <shared_mutex>
#include <string>

struct mg_context;
struct mg_connection;

namespace bootfarm {

/// Answers GET and HEAD for a few paths, on threads of its own. It serves no file.
class WebServer {
public:
  struct Resource {
    std::string content_type;
    std::function<std::string()> content;
    /// On loopback it is refused to a request that names another host, as a web page's does when
    /// its name has been pointed at this machine.
    bool is_private = false;
  };

  /// `address` is HOST:PORT, or a port alone for loopback. Throws InputError for a bad one, and
  /// HostError if it is taken.
  WebServer(const std::string& address, std::map<std::string, Resource> resources);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;
  /// Lets the answers that it has begun leave first.
  ~WebServer();

  /// It ends in a slash.
  const std::string& url() const { return url_; }

private:
  int answer(mg_connection* connection) const;

  std::map<std::string, Resource> resources_;
  std::string url_;
  bool is_on_loopback_ = false;
  /// Shared by the requests that are being answered.
  mutable std::shared_timed_mutex answering_;
  mg_context* context_ = nullptr;
};

} // namespace bootfarm
