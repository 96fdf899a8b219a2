#pragma once

#include "models/mechanism/code.hpp"
#include "models/names.hpp"

namespace bootfarm::mechanism {

enum class Operator : uint8_t {
  omviv,
  omvav,
  omvae,
  owvav,
  omia,
  omlac,
  omloc,
  owpfv,
  owaep,
  omfc,
  omifs,
  omieb,
  omlpa
};

constexpr size_t operator_count = 13;

/// Its class in Orthogonal Defect Classification.
constexpr std::string_view class_of(Operator kind) {
  if (kind <= Operator::owvav)
    return "assignment";
  if (kind <= Operator::omloc)
    return "checking";
  return kind <= Operator::owaep ? "interface" : "algorithm";
}

struct Patch {
  uint64_t address = 0;
  std::string bytes;
};

struct SourcePlace {
  /// Empty without debug information.
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  /// That line, if the file could be read.
  std::string text;
};

/// A place where an operator can plant its fault.
struct Site {
  Operator kind{};
  std::string function;
  std::vector<Patch> patches;
  /// Otherwise the instructions fit its class, and might come from another construct too.
  bool is_sure = true;
  SourcePlace source;
  /// For a clause, its text if the source is known.
  std::string clause;

  /// What the source has to agree with. It is not stored.
  struct Shape {
    /// The branches of its condition, one for each clause, and which of them it takes away.
    std::vector<uint64_t> branches;
    size_t clause = 0;
    /// The instructions of an `if`'s body.
    std::vector<uint64_t> body;
  };
  Shape shape;

  /// "file:line", or else its address.
  std::string location() const;
  /// Such as "the call is left out".
  std::string change() const;

  uint64_t address() const { return patches.front().address; }
};

std::vector<Site> find_sites(const Code& code, const Function& function);

} // namespace bootfarm::mechanism

template <>
inline constexpr auto bootfarm::names<bootfarm::mechanism::Operator> =
    spellings("OMVIV", "OMVAV", "OMVAE", "OWVAV", "OMIA", "OMLAC", "OMLOC", "OWPFV", "OWAEP",
              "OMFC", "OMIFS", "OMIEB", "OMLPA");
