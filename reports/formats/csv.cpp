#include <fmt/format.h>

#include "reports/formats/formats.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {

std::string as_csv(const Document& document) {
  std::string text = fmt::format("{}\n", fmt::join(document.conclusions.front().rows.header, ","));
  for (const Conclusion& conclusion : document.conclusions)
    for (Cells row : conclusion.rows.rows) {
      std::ranges::transform(row, row.begin(), [](const std::string& cell) {
        // A negative number is no formula.
        return cell.size() > 1 && cell.find_first_not_of("0123456789.", 1) == cell.npos &&
                       cell[0] == '-'
                   ? cell
                   : csv_cell(cell);
      });
      text += fmt::format("{}\n", fmt::join(row, ","));
    }
  return text;
}

} // namespace bootfarm
