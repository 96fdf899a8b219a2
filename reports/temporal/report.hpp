#pragma once

#include "models/temporal/checker.hpp"

namespace bootfarm {

/// What `monitor` prints of a trace, as text or as JSON lines.
class MonitorReport {
public:
  MonitorReport(const Specification& specification, bool json)
      : specification_(&specification), json_(json) {}

  std::string violation(const Violation& violation) const;
  std::string steering(const Steered& steered) const;
  std::string gap(const WitnessStep& gap) const;
  std::string standing(size_t property, const Standing& standing) const;
  /// With no trace: each monitor's size, and what it can ever say.
  std::string monitors() const;

  /// One step of a lone formula, always as JSON.
  void add_step(std::string& out, uint64_t step, uint64_t line, const PropertyMonitor& monitor,
                const std::vector<Violation>& violations) const;

private:
  const Specification* specification_;
  bool json_;
};

/// A reason to look at the property again: it is always true or false, or can never be decided.
std::optional<std::string> oddity_of(const Property& property);

/// A line of a trace in JSON.
std::string json_record(const Record& record, const Specification& specification);

/// The monitors need their edges.
std::string graphviz(const Specification& specification);

/// For the firmware: turns on the hooks that the PEDL scripts need, and numbers their marks.
std::string hooks_header(const Specification& specification);

} // namespace bootfarm
