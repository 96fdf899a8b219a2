#include "models/mechanism/clustering.hpp"

#include <map>
#include <numeric>

#include <Eigen/Eigenvalues>

#include "models/statistics/random.hpp"

namespace bootfarm::mechanism {
namespace {

constexpr int starts = 20;
constexpr int most_rounds = 300;
constexpr int shuffles = 999;

double squared_distance(const Point& a, const Point& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
}

struct Partition {
  std::vector<Point> centres;
  /// By point, then by cluster.
  Matrix memberships;
  /// What pulls each centre away from the mean.
  std::vector<double> pushes;
  double cost = 0;
};

void assign(Partition& partition, const std::vector<Point>& points, const Point& mean,
            double beta) {
  const auto& centres = partition.centres;
  double furthest = 1e-300;
  for (const Point& centre : centres)
    furthest = std::max(furthest, squared_distance(centre, mean));
  partition.pushes.assign(centres.size(), beta);
  for (size_t i = 0; i < centres.size(); ++i)
    for (size_t k = 0; k < centres.size(); ++k)
      if (k != i)
        partition.pushes[i] = std::min(
            partition.pushes[i], beta / 4 * squared_distance(centres[i], centres[k]) / furthest);
  partition.cost = 0;
  partition.memberships.clear();
  for (const Point& point : points) {
    std::vector<double> distances;
    distances.reserve(centres.size());
    for (size_t i = 0; i < centres.size(); ++i)
      distances.push_back(squared_distance(point, centres[i]) -
                          partition.pushes[i] * squared_distance(centres[i], mean));
    auto& shares = partition.memberships.emplace_back(centres.size());
    // Inside a cluster's kernel, a point is wholly that one's.
    if (const auto nearest = std::ranges::min_element(distances); *nearest <= 1e-300)
      shares[nearest - distances.begin()] = 1;
    else
      std::ranges::transform(distances, shares.begin(),
                             [](double distance) { return 1 / distance; });
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (size_t i = 0; i < centres.size(); ++i) {
      shares[i] /= total;
      partition.cost += shares[i] * shares[i] * distances[i];
    }
  }
}

/// Gives how far the centres moved.
double move_centres(Partition& partition, const std::vector<Point>& points, const Point& mean) {
  double moved = 0;
  for (size_t i = 0; i < partition.centres.size(); ++i) {
    Point sum{};
    double weight = 0;
    for (size_t j = 0; j < points.size(); ++j) {
      const double share = std::pow(partition.memberships[j][i], 2);
      sum = {sum[0] + share * points[j][0], sum[1] + share * points[j][1]};
      weight += share;
    }
    if (weight == 0)
      continue;
    const double push = partition.pushes[i];
    const Point centre{(sum[0] / weight - push * mean[0]) / (1 - push),
                       (sum[1] / weight - push * mean[1]) / (1 - push)};
    moved += squared_distance(centre, partition.centres[i]);
    partition.centres[i] = centre;
  }
  return moved;
}

template <class Item>
void shuffle_by(Random& random, std::vector<Item>& items) {
  for (size_t i = 1; i < items.size(); ++i)
    std::swap(items[i], items[random.below(i + 1)]);
}

double mean_within(const Matrix& likeness, const Labels& labels, const Labels& groups) {
  double sum = 0;
  double count = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (labels[i] == labels[j] && groups[i] != groups[j] && !std::isnan(likeness[i][j])) {
        sum += likeness[i][j];
        ++count;
      }
    }
  }
  return count > 0 ? sum / count : NAN;
}

} // namespace

Matrix divergences(const std::vector<Spectrum>& spectra) {
  Matrix matrix(spectra.size(), std::vector<double>(spectra.size()));
  for (size_t i = 0; i < spectra.size(); ++i)
    for (size_t j = 0; j < i; ++j)
      matrix[i][j] = matrix[j][i] =
          spectra[i].empty() || spectra[j].empty() ? NAN : divergence(spectra[i], spectra[j]);
  return matrix;
}

Embedding embed(const Matrix& divergences) {
  const auto size = static_cast<Eigen::Index>(divergences.size());
  Eigen::MatrixXd products(size, size);
  for (Eigen::Index i = 0; i < size; ++i)
    for (Eigen::Index j = 0; j < size; ++j)
      products(i, j) = std::isnan(divergences[i][j]) ? 0 : -divergences[i][j] / 2;
  const Eigen::VectorXd means = products.rowwise().mean();
  for (Eigen::Index i = 0; i < size; ++i)
    for (Eigen::Index j = 0; j < size; ++j)
      products(i, j) += means.mean() - means(i) - means(j);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(products);
  const double total = solver.eigenvalues().cwiseAbs().sum();
  Embedding embedding{std::vector<Point>(divergences.size()), total > 0 ? 0.0 : 1.0};
  for (Eigen::Index axis = 0; axis < std::min<Eigen::Index>(2, size); ++axis) {
    const double spread = solver.eigenvalues()(size - 1 - axis);
    if (spread <= total * 1e-12)
      break;
    embedding.kept += spread / total;
    // An axis has no direction of its own, so the first point gives it one.
    const double scale =
        std::copysign(std::sqrt(spread), solver.eigenvectors()(0, size - 1 - axis));
    for (Eigen::Index i = 0; i < size; ++i)
      embedding.points[i].at(axis) = scale * solver.eigenvectors()(i, size - 1 - axis);
  }
  return embedding;
}

Clustering cluster_points(const std::vector<Point>& points, size_t clusters, uint64_t seed,
                          double beta) {
  Point mean{};
  std::vector<Point> distinct;
  for (const Point& point : points) {
    mean = {mean[0] + point[0] / static_cast<double>(points.size()),
            mean[1] + point[1] / static_cast<double>(points.size())};
    if (std::ranges::none_of(
            distinct, [&](const Point& other) { return squared_distance(point, other) < 1e-14; }))
      distinct.push_back(point);
  }
  Random random(seed);
  Partition best{.cost = HUGE_VAL};
  for (int start = 0; start < starts; ++start) {
    shuffle_by(random, distinct);
    Partition partition{distinct};
    partition.centres.resize(std::min(clusters, distinct.size()));
    int round = 0;
    do
      assign(partition, points, mean, beta);
    while (++round < most_rounds && move_centres(partition, points, mean) > 1e-18);
    if (partition.cost < best.cost)
      best = std::move(partition);
  }
  Clustering result;
  for (const auto& shares : best.memberships) {
    result.labels.push_back(std::ranges::max_element(shares) - shares.begin());
    result.memberships.push_back(shares[result.labels.back()]);
  }
  Labels order;
  for (const size_t label : result.labels)
    if (std::ranges::count(order, label) == 0)
      order.push_back(label);
  std::ranges::stable_sort(order, std::greater{},
                           [&](size_t label) { return std::ranges::count(result.labels, label); });
  for (size_t& label : result.labels)
    label = std::ranges::find(order, label) - order.begin();
  result.count = order.size();
  return result;
}

Cohesion cohesion(const Matrix& likeness, const Labels& labels, const Labels& groups,
                  uint64_t seed) {
  Cohesion result{mean_within(likeness, labels, groups)};
  if (std::isnan(result.mean))
    return result;
  std::vector<Labels> blocks(*std::ranges::max_element(groups) + 1);
  for (size_t i = 0; i < labels.size(); ++i)
    blocks[groups[i]].push_back(labels[i]);
  Random random(seed);
  double sum = 0;
  double count = 0;
  double as_good = 1;
  for (int shuffle = 0; shuffle < shuffles; ++shuffle) {
    shuffle_by(random, blocks);
    Labels drawn;
    Labels taken(blocks.size());
    for (const size_t group : groups)
      drawn.push_back(blocks[group][taken[group]++ % blocks[group].size()]);
    if (const double mean = mean_within(likeness, drawn, groups); !std::isnan(mean)) {
      sum += mean;
      ++count;
      as_good += mean >= result.mean - 1e-12 ? 1 : 0;
    }
  }
  result.random = sum / count;
  result.p = as_good / (count + 1);
  return result;
}

} // namespace bootfarm::mechanism
