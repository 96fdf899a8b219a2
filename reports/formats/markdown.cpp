#include <fmt/format.h>

#include <utility>
#include "models/text.hpp"
#include "reports/formats/formats.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

// GitHub takes 65,536 characters in a comment.
constexpr size_t longest_markdown = 60'000;
constexpr size_t markdown_excerpts = 10;

std::string backticks_for(std::string_view text, size_t fewest) {
  std::string fence(fewest, '`');
  while (text.find(fence) != std::string_view::npos)
    fence += '`';
  return fence;
}

/// A word that could be markup, a link or a mention becomes code. A backslash would not do: forges
/// find mentions and addresses after it is gone.
std::string inert(std::string_view raw, bool in_table = false) {
  const std::string safe = printable(raw);
  std::string text;
  for (size_t start = 0, end = 0; start < safe.size(); start = end + 1) {
    end = std::min(safe.find_first_of(" \n", start), safe.size());
    const std::string word = safe.substr(start, end - start);
    const bool is_plain = word.find_first_of("\\`*[]<>&|~#@!$^{") == std::string::npos &&
                          word.find("://") == std::string::npos &&
                          word.find("www.") == std::string::npos && !word.starts_with(':') &&
                          !word.starts_with('_') && word.find('_') + 1 != word.size();
    const std::string fence = backticks_for(word, 1);
    for (const char c : is_plain || word.empty() ? word : fmt::format("{0} {1} {0}", fence, word))
      text += c == '|' && in_table ? "\\|" : std::string(1, c);
    text += ' ';
  }
  return std::string(trim(text));
}

std::string fenced(std::string_view raw) {
  const std::string text = printable(raw);
  return fmt::format("{0}text\n{1}\n{0}\n\n", backticks_for(text, 3), text);
}

std::string markdown_of(const Note& note) {
  return (note.is_warning ? "> **Warning:** " : "") + inert(note.text) + "\n\n";
}

std::string markdown_of(const Grid& grid) {
  std::string text;
  const auto add_row = [&](const Cells& row) {
    for (const auto& cell : row)
      text += "| " + inert(cell, true) + " ";
    text += "|\n";
  };
  add_row(grid.header);
  for (size_t i = 0; i < grid.header.size(); ++i)
    text += grid.is_text(i) ? "|:--" : "|--:";
  text += "|\n";
  for (const Cells& row : grid.rows)
    add_row(row);
  return text + "\n";
}

std::string markdown_of(const Excerpt& shown) {
  auto lines = some_lines(shown.excerpt, 12, shown.from_start);
  const std::string command = "$ " + shown.command;
  lines.insert(lines.begin(), command);
  return inert(shown.title) + "\n\n" + fenced(fmt::format("{}", fmt::join(lines, "\n")));
}

std::string markdown_of(const Plot& plot) {
  return plot.sketch ? markdown_of(*plot.sketch) : "";
}

std::vector<std::string> markdown_pieces(const Document& document) {
  constexpr std::array signs{"✅", "⚠️", "❌"};
  std::vector<std::string> pieces;
  pieces.reserve(document.conclusions.size());
  for (const Conclusion& conclusion : document.conclusions)
    pieces.push_back(fmt::format("{} **{}** {}\n\n",
                                 signs.at(static_cast<size_t>(conclusion.decision)),
                                 conclusion.label, inert(conclusion.headline)));
  if (document.overview)
    pieces.push_back(markdown_of(*document.overview));
  for (const Conclusion& conclusion : document.conclusions) {
    if (document.overview)
      pieces.push_back("## " + inert(conclusion.manifest.profile) + "\n\n");
    for (const Section& section : conclusion.sections) {
      std::string heading = "### " + section.title + "\n\n";
      size_t excerpts = 0;
      for (const Block& block : section.blocks) {
        const std::string text =
            std::visit([](const auto& what) { return markdown_of(what); }, block);
        if (!text.empty() &&
            !(std::holds_alternative<Excerpt>(block) && ++excerpts > markdown_excerpts))
          pieces.push_back(std::exchange(heading, "") + text);
      }
      if (excerpts > markdown_excerpts)
        pieces.push_back(fmt::format("And {}, which `--format html` shows.\n\n",
                                     count_of(excerpts - markdown_excerpts, "more signature")));
    }
  }
  return pieces;
}

} // namespace

std::string as_markdown(const Document& document) {
  std::string text;
  for (const std::string& piece : markdown_pieces(document)) {
    if (text.size() + piece.size() > longest_markdown)
      return text + "The rest is left out; `--format html` shows it.\n";
    text += piece;
  }
  return text;
}

} // namespace bootfarm
