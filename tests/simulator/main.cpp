// Holds the farm to three properties over a range of seeds, and exits with 1 if one is broken.
//
//   simulator FOLDER FIRST_SEED COUNT [SABOTAGE]

#include <fmt/core.h>
#include <boost/math/distributions/binomial.hpp>

#include "simulation.hpp"

namespace bootfarm::simulator {
namespace {

// A rate of false accepts is a finding if a right farm would reach it less often than this.
constexpr double chance_of_false_alarm = 1e-4;

class Findings {
public:
  void add(const std::string& words) {
    if (++count_ <= 20)
      fmt::print("FOUND  {}\n", words);
  }
  uint64_t count() const { return count_; }

private:
  uint64_t count_ = 0;
};

struct Accepts {
  uint64_t accepted = 0;
  uint64_t stories = 0;

  bool are_too_many() const {
    const boost::math::binomial allowed(static_cast<double>(stories), 1 - confidence);
    return accepted > 0 &&
           cdf(complement(allowed, static_cast<double>(accepted - 1))) < chance_of_false_alarm;
  }
};

/// Less evidence, or one more failure, must never turn a decision into an accept.
std::optional<std::string> helpful_harm(Simulation& simulation) {
  constexpr std::array harms{std::pair{&Simulation::add_failure, "one more failure"},
                             std::pair{&Simulation::lose_folder, "a lost folder"},
                             std::pair{&Simulation::damage_journal, "a damaged journal"}};
  for (const auto& [harm, name] : harms) {
    (simulation.*harm)();
    if (simulation.decision() == Decision::accept)
      return name;
  }
  return std::nullopt;
}

int simulate(const fs::path& folder, uint64_t first, uint64_t count, Sabotage sabotage) {
  Simulation simulation(folder, sabotage);
  Findings findings;
  // Apart, so that a bias in one kind of story is not lost among the others.
  std::map<std::string, Accepts> faulty;
  Accepts sound;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    try {
      const Story story = draw_story(seed);
      simulation.play(story, seed);
      const bool is_accepted = simulation.decision() == Decision::accept;
      const auto count_in = [&](Accepts& accepts) {
        ++accepts.stories;
        accepts.accepted += is_accepted ? 1 : 0;
      };
      if (story.is_sound()) {
        count_in(sound);
      } else {
        count_in(faulty[fmt::format("fails by {}", name_of(story.images.front().failure))]);
        count_in(faulty[fmt::format("hazard: {}", name_of(story.hazard))]);
        if (story.images.front().failure == Fate::hang)
          count_in(faulty[fmt::format("hangs, with hazard: {}", name_of(story.hazard))]);
      }
      if (story.is_sound() && !is_accepted)
        findings.add(fmt::format("seed {}: a sound image was not accepted", seed));
      else if (const auto harm = is_accepted ? std::nullopt : helpful_harm(simulation))
        findings.add(fmt::format("seed {}: {} led to an accept", seed, *harm));
    } catch (const std::exception& error) {
      findings.add(fmt::format("seed {}: {}", seed, error.what()));
    }
  }
  fmt::print("sound images: {} of {} accepted\nimages at their gate, where {} may be accepted:\n",
             sound.accepted, sound.stories, format_percent(1 - confidence));
  for (const auto& [kind, accepts] : faulty)
    fmt::print(
        "  {:32} {:5} of {:6}  {:.1f}%\n", kind, accepts.accepted, accepts.stories,
        100.0 * static_cast<double>(accepts.accepted) / static_cast<double>(accepts.stories));
  for (const auto& [kind, accepts] : faulty)
    if (accepts.are_too_many())
      findings.add("too many accepts at the gate; " + kind);
  fmt::print("{} findings in {} seeds\n", findings.count(), count);
  return findings.count() == 0 ? 0 : 1;
}

} // namespace
} // namespace bootfarm::simulator

int main(int argc, char** argv) try {
  using namespace bootfarm;
  const std::vector<std::string> words(argv, std::next(argv, argc));
  return simulator::simulate(
      fs::path(words.at(1)) / "campaign", std::stoull(words.at(2)), std::stoull(words.at(3)),
      from_name<simulator::Sabotage>(words.size() > 4 ? words[4] : "none").value());
} catch (const std::exception& error) {
  std::ignore = std::fputs("usage: simulator FOLDER FIRST_SEED COUNT [SABOTAGE]\n", stderr);
  std::ignore = std::fputs(error.what(), stderr);
  return 2;
}
