#include "host/metrics_server.hpp"

#include <utility>

#include <fmt/core.h>
#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <asio/ip/tcp.hpp>

#include "models/errors.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

class Forwarder : public prometheus::Collectable {
public:
  explicit Forwarder(MetricsServer::Source source) : source_(std::move(source)) {}
  std::vector<prometheus::MetricFamily> Collect() const override { return source_(); }

private:
  MetricsServer::Source source_;
};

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

} // namespace

MetricsServer::MetricsServer(const std::string& address, Source source)
    : source_(std::make_shared<Forwarder>(std::move(source))) {
  const std::string bound = usable_address(address);
  exposer_ = std::make_unique<prometheus::Exposer>(bound);
  exposer_->RegisterCollectable(source_);
  url_ = fmt::format("http://{}:{}/metrics", bound.substr(0, bound.rfind(':')),
                     exposer_->GetListeningPorts().at(0));
}

MetricsServer::~MetricsServer() = default;

} // namespace bootfarm
