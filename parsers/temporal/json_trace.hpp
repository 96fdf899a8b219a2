#pragma once

#include <memory>

#include "models/temporal/specification.hpp"

namespace bootfarm {

/// Reads the lines of a trace in JSON. docs/properties.md has their forms.
class JsonTrace {
public:
  /// How many readable bytes have to follow a line.
  static constexpr size_t padding = 64;

  /// A trace has either a guest's events or propositions.
  JsonTrace(const Specification& specification, bool has_events);
  ~JsonTrace();

  /// Valid until the next call. Throws InputError, with no place in it.
  const Record& read(std::string_view line, uint64_t number);

  /// The propositions that were never true, which may be misspelt.
  std::vector<std::string> unseen() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bootfarm
