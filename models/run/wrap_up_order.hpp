#pragma once

#include <sstream>

#include "models/text.hpp"

namespace bootfarm {

/// What is left to do at a guest's shell once its run has a verdict. It is stored in the stream, so
/// that what was collected can be found without the profile.
struct WrapUpOrder {
  /// The guest has missed a deadline, so nothing that it is busy with is waited for.
  bool is_overdue = false;
  /// The names of what is to be collected.
  Words files;

  std::string text() const {
    std::string all = is_overdue ? "overdue\n" : "\n";
    for (const std::string& file : files)
      all.append(file).append("\n");
    return all;
  }

  static WrapUpOrder from_text(const std::string& text) {
    WrapUpOrder order{text.starts_with("overdue")};
    std::istringstream lines(text.substr(text.find('\n') + 1));
    for (std::string file; std::getline(lines, file);)
      order.files.push_back(file);
    return order;
  }
};

} // namespace bootfarm
