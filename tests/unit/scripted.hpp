#pragma once

#include <doctest/doctest.h>

#include <string>

#include "models/campaign/record.hpp"
#include "models/errors.hpp"
#include "parsers/console/judge.hpp"
#include "parsers/profile/profile_reader.hpp"

// Profiles, consoles and records, written by hand.
namespace bootfarm::scripted {

inline constexpr std::string_view three_stages = R"(
[[stage]]
name = "kernel"
marker = 'Linux version \d'
deadline = "5s"
[[stage]]
name = "init"
marker = 'Run \S+ as init process'
deadline = "5s"
[[stage]]
name = "ready"
marker = 'SYSTEM READY'
deadline = "5s"
)";

inline const std::string to_init =
    "[    0.000000] Linux version 6.12.0\n[    0.200000] Run /init as init process\n";

/// The three stages, and then `more`.
inline Profile profile(const std::string& more = {}, std::vector<std::string> overrides = {}) {
  return read_profile({"test.toml", std::string(three_stages) + more, std::move(overrides)});
}

inline StreamItem bytes(Duration at, std::string text) {
  return {StreamItem::Kind::bytes, {at}, std::move(text)};
}

inline StreamItem at(Duration time, StreamItem::Kind kind = StreamItem::Kind::tick) {
  return {kind, {time}, {}};
}

inline Outcome judge(const Profile& by, Stream stream) {
  const ConsoleRules rules(by);
  Judge machine(rules, true);
  if (!stream.back().is_last())
    stream.push_back(at(stream.back().stamp.at, StreamItem::Kind::exit));
  machine.add(stream);
  return machine.outcome();
}

/// "pass", or a failure's class.
inline std::string verdict(const Outcome& outcome) {
  return std::string(outcome.verdict == Verdict::fail ? name_of(outcome.failure_class)
                                                      : name_of(outcome.verdict));
}

inline std::string verdict(const Profile& by, const std::string& console) {
  return verdict(judge(by, {bytes(1s, console)}));
}

inline RunRecord record(uint64_t run, Verdict result, Duration time = 1s) {
  return {.run = run, .seed = run, .outcome = {.verdict = result, .time = time}};
}

/// The message of the InputError that `act` throws.
template <class Act>
std::string refusal(Act act) {
  try {
    act();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

} // namespace bootfarm::scripted

#define CHECK_HAS(text, part) \
  CHECK_MESSAGE(std::string_view(text).find(part) != std::string_view::npos, (text))
