#pragma once

#include "host/json_file.hpp"
#include "models/mechanism/operators.hpp"

#include <boost/algorithm/hex.hpp>

namespace bootfarm::mechanism {

inline void to_json(nlohmann::json& to, const Patch& patch) {
  to = {patch.address, boost::algorithm::hex_lower(patch.bytes)};
}

inline void from_json(const nlohmann::json& from, Patch& patch) {
  patch = {from.at(0), boost::algorithm::unhex(from.at(1).get<std::string>())};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column, text)
// A study of format 1 has only the first three.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Site, kind, function, patches, is_sure, source,
                                                clause)

} // namespace bootfarm::mechanism
