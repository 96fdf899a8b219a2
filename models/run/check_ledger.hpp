#pragma once

#include <functional>
#include <set>

#include "models/profile/profile.hpp"
#include "models/run/event.hpp"

namespace bootfarm {

/// Keeps the books of the smoke checks: TAP and KTAP documents with their plans and nesting, other
/// frameworks' results, and the checks that the profile requires. Failures are given as signatures.
class CheckLedger {
public:
  /// Says whether the failure with this signature is to be passed over.
  using Excuse = std::function<bool(std::string_view)>;

  /// Without `checks`, only a document with a version line or a plan counts: the rest may be prose.
  CheckLedger(const std::optional<Checks>& checks, Excuse excuse);

  /// The failure that this line makes certain.
  std::optional<std::string> add(const event::Tap& tap);
  std::optional<std::string> add(const event::TestResult& result);
  std::optional<std::string> add(const std::string& name, const event::CheckEnded& ended);

  /// A subtest that failed, and whose parent may yet excuse it with a TODO.
  std::optional<std::string> suspected() const;

  /// What is wrong if no more results come.
  std::optional<std::string> close() const;

private:
  struct Document {
    size_t indent = 0;
    std::optional<uint64_t> plan;
    /// A plan that follows its results ends the document.
    bool sealed = false;
    std::set<uint64_t> numbers;
    std::optional<std::string> failure;
    /// Without a numbered result, its "ok"s may have been prose.
    bool numbered = false;
    /// It has a failure that was passed over, and that fails its parent too.
    bool excused = false;
    /// There, a line without a number is no result.
    bool is_ktap = false;
    /// It has a version line or a plan, or else the profile asks for every result.
    bool counts = false;
    /// It names a version of TAP, whose rules are stricter than KTAP's and the kernel's habits.
    bool is_strict = false;

    bool complete() const { return plan && (sealed || numbers.size() >= *plan); }
    std::optional<std::string> problem() const;
  };
  using Nest = std::vector<Document>;

  static std::optional<std::string> unwind(Nest& nest, size_t indent);
  std::optional<std::string> add_result(Document& document, const event::Tap& tap,
                                        std::optional<std::string> inner, bool inner_excused);
  std::optional<std::string> blame(const std::string& name, std::string signature);

  const Checks* checks_;
  bool counts_all_;
  Excuse excuse_;
  std::set<std::string> missing_;
  std::array<Nest, 2> nests_;
  /// The suite of another framework that is running, and whether a failed test was passed over.
  std::optional<std::string> suite_;
  bool has_excused_test_ = false;
};

} // namespace bootfarm
