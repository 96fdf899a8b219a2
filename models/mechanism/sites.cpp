// What a site is called in reports.

#include "models/mechanism/operators.hpp"

#include <fmt/format.h>

namespace bootfarm::mechanism {

std::string Site::location() const {
  return source.file.empty() ? fmt::format("{:#x}", address())
                             : fmt::format("{}:{}", source.file, source.line);
}

std::string Site::change() const {
  // By operator: what its class says, and what is true of the instructions in any case.
  static constexpr std::array<std::pair<const char*, const char*>, operator_count> words{{
      {"the variable is not initialised", "a constant is not stored"},
      {"the constant is not assigned", "a constant is not stored"},
      {"the assignment is left out", "a value is not stored"},
      {"a wrong constant is assigned", "a wrong constant is stored"},
      {"the body of the `if` always runs", "a branch is never taken"},
      {"a clause is left out of the &&", "a branch is never taken"},
      {"a clause is left out of the ||", "a branch is never taken"},
      {"another variable is passed to the call",
       "another value from the stack is passed to a call"},
      {"an argument's arithmetic is left out", "a step of arithmetic before a call is left out"},
      {"the call is left out", "a call is left out, whose result may be in use"},
      {"the body of the `if` never runs", "the code behind a branch is left out"},
      {"only the `else` ever runs", "the code behind a branch is left out"},
      {"this statement and the next are left out", "two stores or calls are left out"},
  }};
  if (!clause.empty())
    return fmt::format("`{}` is left out of the {}", clause, kind == Operator::omlac ? "&&" : "||");
  const auto& [sure, unsure] = words.at(static_cast<size_t>(kind));
  return is_sure ? sure : unsure;
}

} // namespace bootfarm::mechanism
