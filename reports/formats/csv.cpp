#include <fmt/format.h>

#include "reports/formats/formats.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {

std::string as_csv(const Document& document) {
  std::string text = fmt::format("{}\n", fmt::join(document.conclusions.front().rows.header, ","));
  for (const Conclusion& conclusion : document.conclusions)
    for (Cells row : conclusion.rows.rows) {
      std::ranges::transform(row, row.begin(), csv_cell);
      text += fmt::format("{}\n", fmt::join(row, ","));
    }
  return text;
}

} // namespace bootfarm
