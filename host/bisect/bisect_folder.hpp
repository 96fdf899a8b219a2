#pragma once

#include <functional>
#include "host/campaign/folder.hpp"
#include "models/bisect/options.hpp"

namespace bootfarm {

/// A hunt on disk, which it locks: its options, its checkout, its builds and its steps.
class BisectFolder {
public:
  struct Build {
    /// Empty if the revision does not build.
    fs::path output;
    fs::path log;
    /// Zero if it was cached.
    Duration took{};
  };

  static bool exists(const fs::path& path);
  /// Starts a hunt, or without options takes one up again.
  BisectFolder(const fs::path& path, const std::optional<BisectOptions>& options);

  const BisectOptions& options() const { return options_; }
  const fs::path& path() const { return path_; }
  /// From 1.
  CampaignFolder step(size_t number) const;

  /// The profile as it was given or found, before any secret was withheld from the options.
  const ProfileSource& source() const { return source_; }
  /// Takes the `send` of these stages out of the options, besides the likely secrets.
  void withhold(const std::vector<size_t>& stages);
  void set_most_runs(std::optional<uint64_t> runs);

  void forget_build(const Revision& revision) const;
  bool was_built(const Revision& revision) const;
  /// Runs the build command unless its result is cached. None if it became unwanted meanwhile.
  std::optional<Build> build(const Revision& revision,
                             const std::function<bool()>& is_unwanted) const;

private:
  fs::path build_file(const Revision& revision, std::string_view ending) const;

  fs::path path_;
  Fd lock_;
  BisectOptions options_;
  ProfileSource source_;
};

/// Hashes a file, or the names and contents in a folder.
std::string sha256_of_tree(const fs::path& path);

} // namespace bootfarm
