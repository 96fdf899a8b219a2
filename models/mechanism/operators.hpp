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

/// A place where an operator can plant its fault.
struct Site {
  Operator kind{};
  std::string function;
  std::vector<Patch> patches;

  uint64_t address() const { return patches.front().address; }
};

std::vector<Site> find_sites(const Code& code, const Function& function);

} // namespace bootfarm::mechanism

template <>
inline constexpr auto bootfarm::names<bootfarm::mechanism::Operator> =
    spellings("OMVIV", "OMVAV", "OMVAE", "OWVAV", "OMIA", "OMLAC", "OMLOC", "OWPFV", "OWAEP",
              "OMFC", "OMIFS", "OMIEB", "OMLPA");
