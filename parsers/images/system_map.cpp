#include "parsers/images/system_map.hpp"

#include <sstream>

namespace bootfarm {

Symbols read_system_map(std::string_view text) {
  Symbols symbols;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    uint64_t address = 0;
    std::string type;
    std::string name;
    if (std::istringstream(line) >> std::hex >> address >> type >> name &&
        (type == "t" || type == "T" || type == "w" || type == "W") && !name.starts_with('$'))
      symbols.starts[address] = name;
  }
  return symbols;
}

} // namespace bootfarm
