#pragma once

#include "models/profile/target.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// The [[target.board]] tables.
std::vector<Board> read_boards(const Value& value);

} // namespace bootfarm
