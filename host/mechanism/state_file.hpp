#pragma once

#include <vector>

#include "host/files.hpp"
#include "models/mechanism/states.hpp"

namespace bootfarm::mechanism {

/// A golden run's states, in zstd frames that each follow their length.
class StateWriter {
public:
  explicit StateWriter(fs::path path);

  void add(States states);
  void finish();

private:
  void write_frame();

  fs::path path_;
  Fd file_;
  uint64_t size_ = 0;
  std::vector<State> pending_;
};

class StateReader {
public:
  explicit StateReader(fs::path path) : path_(std::move(path)), file_(open_input(path_)) {}

  /// None at the end. Throws InputError if the file is damaged.
  States next();

private:
  fs::path path_;
  Fd file_;
  uint64_t offset_ = 0;
  std::vector<State> states_;
};

} // namespace bootfarm::mechanism
