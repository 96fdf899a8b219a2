#include <random>

#include "models/mechanism/analysis.hpp"
#include "scripted.hpp"

namespace bootfarm::mechanism {
namespace {

TEST_CASE("weighted intervals cover the true share") {
  std::mt19937 random(1);
  const MutantResult fine;
  const MutantResult wrong{.failure = FailureType::wrong_output};
  // Sites, those that are reached, and how often those go wrong.
  const std::array<std::array<double, 3>, 3> truth{{{900, 600, 0.3}, {80, 80, 0.9}, {20, 5, 0.5}}};
  const double share = (600 * 0.3 + 80 * 0.9 + 5 * 0.5) / 1000;
  int covered = 0;
  double mean = 0;
  for (int round = 0; round < 400; ++round) {
    Strata strata;
    for (const auto& [sites, reached, rate] : truth) {
      Stratum& stratum = strata.emplace_back(Stratum{sites, reached});
      while (stratum.sample.size() < 10)
        stratum.sample.emplace_back(nullptr,
                                    std::bernoulli_distribution(rate)(random) ? &wrong : &fine);
    }
    const Estimate estimate = weigh(strata, {}).failures.back();
    covered += estimate.low <= share && share <= estimate.high ? 1 : 0;
    mean += estimate.value / 400;
    REQUIRE(estimate.high - estimate.low < 0.5);
  }
  CHECK(covered >= 380);
  CHECK(mean == doctest::Approx(share).epsilon(0.05).scale(0));
}

TEST_CASE("coverage agrees with a map of bytes") {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    Golden golden;
    std::array<bool, 110> bytes{};
    for (int i = 0; i < 12; ++i) {
      const size_t from = random() % 100;
      const size_t size = 1 + random() % 9;
      golden.cover(from, from + size);
      std::fill_n(bytes.begin() + from, size, true);
    }
    for (size_t at = 0; at < 108; ++at)
      REQUIRE(golden.reaches({.patches = {{at, "xx"}}}) == (bytes.at(at) || bytes.at(at + 1)));
  }
}

/// Three normal clouds of 30, 20 and 10 points.
std::pair<std::vector<Point>, Labels> clouds() {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.5);
  std::pair<std::vector<Point>, Labels> result;
  for (size_t cloud = 0; const Point centre : {Point{0, 0}, Point{6, 1}, Point{2, 7}}) {
    for (size_t i = 0; i < 30 - 10 * cloud; ++i) {
      result.first.push_back({centre[0] + noise(random), centre[1] + noise(random)});
      result.second.push_back(cloud);
    }
    ++cloud;
  }
  return result;
}

double apart(const Point& a, const Point& b) {
  return std::pow(std::hypot(a[0] - b[0], a[1] - b[1]), 2);
}

TEST_CASE("the embedding keeps a plane's distances, and FCS finds its clouds") {
  const auto [points, labels] = clouds();
  Matrix squares;
  for (const Point& one : points) {
    auto& row = squares.emplace_back();
    for (const Point& other : points)
      row.push_back(apart(one, other));
  }
  const Embedding embedding = embed(squares);
  CHECK(embedding.kept == doctest::Approx(1));
  for (size_t i = 0; i < points.size(); ++i)
    CHECK(apart(embedding.points[i], embedding.points[7]) == doctest::Approx(squares[i][7]));
  const Clustering fuzzy = cluster_points(embedding.points, 3, 1, 0);
  const Clustering separated = cluster_points(embedding.points, 3, 1);
  CHECK(fuzzy.labels == labels);
  CHECK(separated.labels == labels);
  // Only FCS has kernels.
  CHECK(std::ranges::count(fuzzy.memberships, 1.0) == 0);
  CHECK(std::ranges::count(separated.memberships, 1.0) > 10);
  CHECK(cluster_points({{1, 1}, {1, 1}}, 3, 1).count == 1);
}

TEST_CASE("inputs that share a program do not make random clusters look good") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  const auto p_of = [&](bool is_real) {
    std::vector<double> traits;
    Labels labels;
    Labels programs;
    for (size_t program = 0; program < 9; ++program) {
      traits.insert(traits.end(), 2,
                    uniform(random) + (is_real ? 5.0 * static_cast<double>(program % 3) : 0));
      labels.insert(labels.end(), 2, program % 3);
      programs.insert(programs.end(), 2, program);
    }
    Matrix likeness;
    for (const double one : traits) {
      auto& row = likeness.emplace_back();
      for (const double other : traits)
        row.push_back(-std::abs(one - other));
    }
    return cohesion(likeness, labels, programs, random()).p;
  };
  CHECK(p_of(true) < 0.02);
  int false_findings = 0;
  for (int round = 0; round < 100; ++round)
    false_findings += p_of(false) <= 0.05 ? 1 : 0;
  CHECK(false_findings <= 10);
}

TEST_CASE("simulated failure counts follow Jelinski and Moranda's mean") {
  const auto counts = failure_counts(0.4, {.faults = 200, .intervals = 3}, 1);
  for (int interval = 0; interval < 3; ++interval)
    CHECK(counts.at(interval) ==
          doctest::Approx(80 * (std::exp(-interval) - std::exp(-interval - 1))).epsilon(0.05));
}

} // namespace
} // namespace bootfarm::mechanism
