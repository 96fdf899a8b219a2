#pragma once

#include <variant>

#include "models/campaign/manifest.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

// What a report says, before it has a format. All text is raw: each format makes it safe.

struct Note {
  std::string text;
  bool is_warning = false;
};

using Cells = std::vector<std::string>;

struct Grid {
  Cells header;
  std::vector<Cells> rows;
  /// A letter a column: 'l' for text, and 'r' or none for figures.
  std::string alignment = "l";

  bool is_text(size_t column) const {
    return column < alignment.size() && alignment[column] == 'l';
  }
};

/// Trouble on a console, and the way to the whole of it.
struct Excerpt {
  std::string title;
  std::string command;
  std::string excerpt;
  /// A kernel's report tells most at its start, and any other console at its end.
  bool from_start = true;
  /// For a page, which has room for them: the runs that went the same way, and one's console.
  std::string runs;
  std::string console;
};

struct Plot {
  struct Axis {
    std::string label;
    /// If given, these name the steps from 0 to 1, 1 to 2 and so on.
    std::vector<std::string> categories;
    std::optional<double> least;
    std::optional<double> most;
    /// Has ticks at whole numbers only.
    bool counts = false;
  };

  enum class Ink : uint8_t { first, second, bad, fourth, fifth, sixth, seventh, eighth };

  struct Point {
    double x = 0;
    double y = 0;
  };

  struct Box {
    Point from;
    Point to;
    double weight = 1;
    std::string text;
  };

  struct Layer {
    /// For the legend, if any.
    std::string name;
    Ink ink = Ink::first;
    std::vector<Point> line;
    std::vector<Point> dots;
    std::vector<Box> boxes;
  };

  /// A labelled line across the plot.
  struct Rule {
    std::string label;
    double at = 0;
    bool is_vertical = false;
  };

  std::string title;
  Axis x;
  Axis y;
  std::vector<Layer> layers;
  std::vector<Rule> rules;
  /// Stands in for it where only text can be shown.
  std::optional<Grid> sketch;
};

using Block = std::variant<Note, Grid, Excerpt, Plot>;

struct Section {
  std::string title;
  std::vector<Block> blocks;
};

/// A check, a probe, a measure or a property, with its runs.
struct Case {
  std::string kind;
  std::string name;
  Trials trials;
};

/// The report of one campaign, comparison or study.
struct Conclusion {
  /// Such as "gate" or "compare".
  std::string kind;
  Manifest manifest;
  Decision decision{};
  /// The decision in one word, and then its reason.
  std::string label;
  std::string headline;
  std::vector<Section> sections;
  /// One line.
  std::string json;
  Duration elapsed{};
  /// What CSV shows.
  Grid rows;
  /// If there is one, it stands in for the sections on a terminal.
  std::vector<Block> brief;
  std::vector<Case> cases;
};

struct Document {
  std::vector<Conclusion> conclusions;
  /// Several campaigns side by side.
  std::optional<Grid> overview;
};

} // namespace bootfarm
