#pragma once

#include "models/mechanism/operators.hpp"
#include "parsers/mechanism/c_source.hpp"

#include <functional>

namespace bootfarm::mechanism {

/// Where in the site's own file an instruction comes from. None if it comes from another.
using PositionOf = std::function<std::optional<CSource::Position>(uint64_t address)>;

/// Whether the source has the construct that the site's class names. If so, the site is sure from
/// now on, and has the class that the source tells where the instructions fit two.
bool confirm_site(Site& site, const CSource& source, const PositionOf& position_of);

/// An optimiser makes one store of two assignments to an object. So among a function's sites, one
/// is not sure if the statement beside its own assigns to the same object, and has no store.
void doubt_merged_stores(std::span<Site> sites,
                         const std::function<const CSource::Statement*(const Site&)>& statement_of,
                         const CSource& source);

} // namespace bootfarm::mechanism
