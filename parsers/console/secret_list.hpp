#pragma once

#include "models/run/outcome.hpp"

namespace bootfarm {

/// The secrets of one run: those that its profile shows, and those found at its prompts.
class SecretList {
public:
  /// `stages` must outlive the list.
  explicit SecretList(const std::vector<Stage>& stages);

  void add(const std::vector<Secret>& secrets);
  const std::vector<Secret>& all() const { return secrets_; }

  /// Takes on the outcome's own secrets, and leaves it only their stages.
  void mask(Outcome& outcome);
  void mask(Finding& finding) const;

private:
  bool is_typed_openly(const Secret& secret) const;
  void mask_signature(std::string& signature) const;

  const std::vector<Stage>* stages_;
  std::vector<Secret> secrets_;
};

} // namespace bootfarm
