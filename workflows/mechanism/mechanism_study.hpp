#pragma once

#include "cli/terminal_observer.hpp"
#include "host/mechanism/study_folder.hpp"

namespace bootfarm::mechanism {

/// Does the work that a study's folder lacks, under its lock.
class Researcher {
public:
  Researcher(StudyFolder folder, const MechanismArguments& arguments)
      : folder_(std::move(folder)), arguments_(&arguments), study_(folder_.study()) {}
  Researcher(const Researcher&) = delete;
  Researcher& operator=(const Researcher&) = delete;
  ~Researcher();

  std::vector<Golden> trace();
  Injection inject(const std::vector<Golden>& goldens) const;
  Ending run(const Injection& injection, Conductor& conductor);

private:
  size_t jobs() const;
  void prepare_to_run() const;

  StudyFolder folder_;
  const MechanismArguments* arguments_;
  Study study_;
};

} // namespace bootfarm::mechanism
