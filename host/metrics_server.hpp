#pragma once

#include <functional>
#include <memory>

#include <prometheus/metric_family.h>

namespace prometheus {
class Collectable;
class Exposer;
} // namespace prometheus

namespace bootfarm {

/// Serves /metrics on threads of its own.
class MetricsServer {
public:
  using Source = std::function<std::vector<prometheus::MetricFamily>()>;

  /// `address` is HOST:PORT, or a port alone for loopback. Throws InputError for a bad one, and
  /// HostError if it is taken.
  MetricsServer(const std::string& address, Source source);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

  const std::string& url() const { return url_; }

private:
  std::string url_;
  std::shared_ptr<prometheus::Collectable> source_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

} // namespace bootfarm
