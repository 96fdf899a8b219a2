#pragma once

#include <functional>
#include <optional>
#include <string>

#include "models/run/stream.hpp"

namespace bootfarm {

/// A shell line that prints the end of what `command` gives, each line marked as this file's.
std::string collecting(std::string_view command, size_t file);

/// Takes the marked lines out of a console, so that a log that is collected is never judged.
class CollectedLines {
public:
  using Sink = std::function<void(size_t file, std::string_view bytes)>;

  /// Gives the rest of the console. `sink` gets each file in pieces, and then one more line end.
  std::string sift(std::string_view bytes, const Sink& sink);

private:
  bool at_line_start_ = true;
  /// What may be the start of a mark.
  std::string held_;
  /// The file whose line is coming in.
  std::optional<size_t> file_;
  bool holds_cr_ = false;
};

/// Parts a stored stream into its console and what was collected.
class StreamSifter {
public:
  /// Gives the item's bytes that belong to the console.
  std::string sift(const StreamItem& item);
  const std::vector<std::string>& names() const { return names_; }
  /// None if nothing of it came.
  std::optional<std::string> file(size_t place) const;

private:
  std::optional<CollectedLines> lines_;
  std::vector<std::string> names_;
  std::vector<std::string> files_;
};

} // namespace bootfarm
