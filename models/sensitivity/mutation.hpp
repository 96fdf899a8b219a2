#pragma once

#include "models/campaign/series.hpp"
#include "models/mechanism/operators.hpp"

namespace bootfarm {

/// The campaigns of a study of mutants, by their scenarios' places.
enum class MutationPart : uint8_t { control, cold, restored };
template <>
inline constexpr auto names<MutationPart> = spellings("none", "mutants", "mutants-restored");

/// The bugs that a study plants in a guest's program.
struct MutationPlan {
  static constexpr int format = 1;

  struct Mutant {
    mechanism::Site site;
    MutationPart part = MutationPart::cold;
    /// In that campaign.
    uint64_t run = 0;
  };
  struct UnreachedFunction {
    std::string name;
    std::string location;
    uint64_t sites = 0;
  };

  std::string program;
  bool is_firmware = false;
  uint64_t sites = 0;
  /// By a plain boot. Mutants are drawn from these.
  uint64_t reached = 0;
  std::vector<Mutant> mutants;
  /// The largest of those in which no site is reached.
  std::vector<UnreachedFunction> unreached;
  std::optional<double> min_score;
  /// Why there are no mutants, if so.
  std::string obstacle;
};

/// Draws `count` of the sites that are reached, each as likely as any other, into `plan`.
void draw_image_mutants(MutationPlan& plan, const std::vector<mechanism::Site>& sites,
                        const std::vector<bool>& is_reached, uint64_t count, uint64_t seed);

/// Whether a gate notices bugs in a program.
struct Mutation {
  struct Result {
    /// There is proof that the changed code ran.
    bool has_run = false;
    /// A stage, a check or the like. Empty if nothing failed.
    std::string caught_by;
  };

  MutationPlan plan;
  /// The control's.
  Manifest manifest;
  /// By the mutants' places. None for one that has not been booted.
  std::vector<std::optional<Result>> results;
  uint64_t control_runs = 0;
  /// Runs that failed with no changed code having run.
  uint64_t false_alarms = 0;
  Gaps gaps_of_parts;
  Duration elapsed{};

  explicit Mutation(MutationPlan planned)
      : plan(std::move(planned)), results(plan.mutants.size()) {}

  /// Each campaign once, the control first, and then each of its records that has a verdict.
  void add(const Series& series);
  void add(MutationPart part, const RunRecord& record);

  uint64_t booted() const;
  /// Of the mutants that ran, a pass here is one that was caught.
  Trials caught() const;
  std::map<std::string, uint64_t> catchers() const;
  /// Their places, by function and then by line.
  std::vector<size_t> survivors() const;
  Gaps gaps() const;
  Decision decision() const;

private:
  std::string catcher_of(MutationPart part, const Outcome& outcome) const;

  Duration slowest_control_{};
};

} // namespace bootfarm
