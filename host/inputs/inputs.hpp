#pragma once

#include <map>
#include "host/files.hpp"
#include "host/inputs/file_namer.hpp"
#include "host/inputs/input_watch.hpp"
#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// What a campaign recorded of its inputs, for when it is taken up again.
struct RecordedInputs {
  std::vector<Input> inputs;
  /// The campaign's folder, if the inputs were copied into it. Their paths are relative to it.
  std::optional<fs::path> kept_in;

  const Input* find(const std::string& role) const;
};

using MadeDisks = std::map<std::string, std::shared_ptr<const Fd>>;

/// Finds, checks and hashes the files of an experiment, and names each by its absolute path.
class InputFinder : public FileNamer {
public:
  InputFinder(const Profile& profile, fs::path folder, std::optional<RecordedInputs> recorded,
              InputWatch& watch)
      : profile_(&profile),
        watch_(&watch),
        folder_(std::move(folder)),
        recorded_(std::move(recorded)) {}

  std::string name(const std::string& role, const std::string& key,
                   const std::string& typed) override;
  std::string name_disk(const std::string& role, const std::string& key, const std::string& typed,
                        bool is_folder) override;
  bool is_input(const std::string& role, const std::string& key, const std::string& word) override;
  std::string disk_format(const std::string& role) override;

  /// From now on, the files that a disk image refers to are inputs too.
  void follow_backing_files() { follows_backing_files_ = true; }
  /// Where the paths and the commands of one of the profile's keys start from.
  fs::path folder_for(const std::string& key) const;
  bool has_copies() const { return recorded_ && recorded_->kept_in; }
  const std::vector<Input>& inputs() const { return inputs_; }
  /// The disks that were made, by role. Their paths last as long as these do.
  const MadeDisks& made_disks() const { return made_disks_; }

private:
  fs::path path_for(const std::string& role, const std::string& key,
                    const std::string& typed) const;
  void add_backing_files(const std::string& role, const fs::path& image);

  const Profile* profile_;
  InputWatch* watch_;
  fs::path folder_;
  std::optional<RecordedInputs> recorded_;
  std::vector<Input> inputs_;
  MadeDisks made_disks_;
  bool follows_backing_files_ = false;
};

/// Names the same files by their roles, since a fingerprint holds no path.
class RoleNamer : public FileNamer {
public:
  explicit RoleNamer(InputFinder& finder) : finder_(&finder) {}

  std::string name(const std::string& role, const std::string& /*key*/,
                   const std::string& /*typed*/) override {
    return "<" + role + ">";
  }
  bool is_input(const std::string& role, const std::string& key, const std::string& word) override {
    return finder_->is_input(role, key, word);
  }
  std::string disk_format(const std::string& role) override { return finder_->disk_format(role); }

private:
  InputFinder* finder_;
};

/// Copies the inputs into a campaign's folder, and gives them with paths relative to it.
std::vector<Input> keep_inputs(const std::vector<Input>& inputs, const fs::path& profile_folder,
                               const fs::path& campaign);

} // namespace bootfarm
