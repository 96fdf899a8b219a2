#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstddef>
#include <vector>

namespace bootfarm {

/// The commits of a hunt, parents first. The first is the good end, and the last the bad one.
class History {
public:
  /// A set of commits.
  using Set = boost::dynamic_bitset<>;

  /// For each commit, the places of its parents. Those outside the hunt are left out.
  explicit History(const std::vector<std::vector<size_t>>& parents)
      : contained_(parents.size(), Set(parents.size())) {
    for (size_t commit = 0; commit < parents.size(); ++commit) {
      contained_[commit].set(0).set(commit);
      for (const size_t parent : parents[commit])
        contained_[commit] |= contained_.at(parent);
    }
  }

  size_t size() const { return contained_.size(); }
  /// The commits whose changes it has: itself and its ancestors.
  const Set& contained_in(size_t commit) const { return contained_.at(commit); }

private:
  std::vector<Set> contained_;
};

} // namespace bootfarm
