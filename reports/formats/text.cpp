#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/formats/formats.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

class TextWriter {
public:
  explicit TextWriter(TerminalStyle style)
      : columns_(std::max<size_t>(style.columns.value_or(SIZE_MAX), 24)),
        colour_(style.colour),
        is_brief_(style.is_brief) {}

  /// If `is_in_table`, a row of that tells all that there is to a conclusion that accepts.
  void write(const Conclusion& conclusion, bool is_in_table) {
    const bool is_brief = is_brief_ && !conclusion.brief.empty();
    if (!is_brief)
      end_paragraph();
    const size_t start = text_.size();
    wrap(conclusion.label + "  " + conclusion.headline, 0);
    paint(start, conclusion.label.size(),
          std::array{"1;32", "1;33", "1;31"}.at(static_cast<size_t>(conclusion.decision)));
    std::vector<Section> brief{{"", conclusion.brief}};
    if (is_in_table && conclusion.decision == Decision::accept)
      std::erase_if(brief.front().blocks, [](const Block& block) {
        return std::holds_alternative<Note>(block) && !std::get<Note>(block).is_warning;
      });
    for (const Section& section : is_brief ? brief : conclusion.sections) {
      excerpts_ = 0;
      for (const Block& block : section.blocks)
        std::visit([this](const auto& what) { write(what); }, block);
      if (excerpts_ > most_excerpts)
        wrap(fmt::format("and {}, which --format json lists",
                         count_of(excerpts_ - most_excerpts, "more signature")),
             2);
    }
  }

  void write(const Grid& grid) {
    std::vector<Cells> rows{grid.header};
    rows.insert(rows.end(), grid.rows.begin(), grid.rows.end());
    std::vector<size_t> widths(grid.header.size());
    for (Cells& row : rows)
      for (size_t i = 0; i < row.size(); ++i)
        widths[i] = std::max(widths[i], width_of(row[i] = printable(row[i])));
    end_paragraph();
    if (std::accumulate(widths.begin(), widths.end(), 2 * widths.size()) > columns_)
      write_as_list(rows);
    else
      for (const Cells& row : rows) {
        std::string line;
        for (size_t i = 0; i < row.size(); ++i) {
          const std::string padding(widths[i] - width_of(row[i]), ' ');
          line += "  " + (grid.is_text(i) ? row[i] + padding : padding + row[i]);
        }
        text_ += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
      }
    end_paragraph();
  }

  std::string take() {
    if (text_.ends_with("\n\n"))
      text_.pop_back();
    return std::move(text_);
  }

private:
  static constexpr size_t most_excerpts = 10;

  void write(const Note& note) {
    const size_t start = text_.size();
    wrap((note.is_warning ? "warning: " : "") + note.text, 2);
    if (note.is_warning)
      paint(start + 2, 8, "33");
  }

  void write(const Excerpt& shown) {
    if (++excerpts_ > most_excerpts)
      return;
    // A command is never broken, so that it can be copied.
    const std::string both = printable("  " + shown.title + "     " + shown.command);
    if (width_of(both) <= columns_) {
      text_ += both + "\n";
    } else {
      wrap(shown.title, 2);
      text_ += "    " + printable(shown.command) + "\n";
    }
    for (const auto line : some_lines(shown.excerpt, 4, shown.from_start))
      text_ +=
          fmt::format("      | {}\n", clip(printable(line), std::min<size_t>(140, columns_ - 8)));
  }

  void write(const Plot& plot) {
    if (plot.sketch)
      write(*plot.sketch);
  }

  void write_as_list(const std::vector<Cells>& rows) {
    for (size_t row = 1; row < rows.size(); ++row) {
      Cells parts;
      for (size_t i = 1; i < rows[row].size(); ++i)
        if (!rows[row][i].empty())
          parts.emplace_back(trim(rows[0][i] + " " + rows[row][i]));
      wrap(fmt::format("{}: {}", trim(rows[row][0]), fmt::join(parts, ", ")), 2);
    }
  }

  void wrap(std::string_view raw, size_t indent) {
    const std::string safe = printable(raw);
    std::string_view rest = safe;
    for (size_t margin = indent; !rest.empty(); margin = indent + 2) {
      size_t length = rest.size();
      if (width_of(rest) > columns_ - margin) {
        const std::string_view fitting = clip(rest, columns_ - margin);
        const size_t blank = rest.rfind(' ', fitting.size());
        length = blank == std::string_view::npos || blank == 0 ? fitting.size() : blank;
      }
      text_.append(margin, ' ').append(rest.substr(0, length)).append("\n");
      rest = trim(rest.substr(length));
    }
  }

  void paint(size_t start, size_t length, const char* code) {
    if (colour_)
      text_.insert(start + length, "\x1b[0m").insert(start, fmt::format("\x1b[{}m", code));
  }

  void end_paragraph() {
    if (!text_.empty() && !text_.ends_with("\n\n"))
      text_ += '\n';
  }

  size_t columns_;
  bool colour_;
  bool is_brief_;
  size_t excerpts_ = 0;
  std::string text_;
};

} // namespace

std::string as_text(const Document& document, TerminalStyle style) {
  TextWriter writer(style);
  for (const Conclusion& conclusion : document.conclusions)
    writer.write(conclusion, document.overview.has_value());
  if (document.overview)
    writer.write(*document.overview);
  return writer.take();
}

} // namespace bootfarm
