#pragma once

#include "host/mechanism/study_folder.hpp"
#include "workflows/campaign/runner.hpp"

namespace bootfarm::mechanism {

struct StudyOptions {
  /// A study's file, the name of a shipped one, or a study's folder.
  std::string study;
  Words overrides;
  std::optional<std::string> folder;
  std::optional<size_t> jobs;
  bool no_sandbox = false;
};

/// Does the work that a study's folder lacks, under its lock.
class MechanismStudy {
public:
  MechanismStudy(StudyOptions options, Observer& observer);
  MechanismStudy(const MechanismStudy&) = delete;
  MechanismStudy& operator=(const MechanismStudy&) = delete;
  ~MechanismStudy();

  const StudyFolder& folder() const { return folder_; }
  const Study& study() const { return study_; }

  std::vector<Golden> trace();
  Injection inject(const std::vector<Golden>& goldens) const;
  Ending run(const Injection& injection);

private:
  /// Each of its runs is a `bootfarm mechanism JOB` of its own.
  SharedExperiment experiment_for(const std::string& job) const;

  StudyOptions options_;
  Observer* observer_;
  StudyFolder folder_{options_.study};
  Fd lock_;
  Study study_;
};

/// What such a run does. Each gives the data of the run's `done` item.
std::string golden_job(const StudyFolder& folder, const Study& study, uint64_t run);
std::string mutant_job(const StudyFolder& folder, const Study& study, uint64_t run);

} // namespace bootfarm::mechanism
