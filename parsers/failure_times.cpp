#include "parsers/failure_times.hpp"

#include <numeric>

#include <fmt/format.h>
#include <boost/tokenizer.hpp>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

struct ListRow {
  size_t line = 0;
  std::string_view text;
  Words cells;
};

/// A comma that is left in a cell is a decimal one.
std::optional<double> time_in(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell);
}

class FailureTable {
public:
  explicit FailureTable(const FailureList& list) : list_(&list) {
    static const Pattern comment(R"(^#(?:$|[^\d,;\t])| # )");
    static const Pattern no_data(R"((?i)^[\s",;|]*(?:$|(?:total|sum|mean|average)\b[\s":,;|]+\d))");
    if (is_utf16(list.text))
      throw InputError(list.path + " is UTF-16; save it as UTF-8");
    std::string_view text = without_bom(list.text);
    for (size_t line = 1; !text.empty(); ++line) {
      const auto whole = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(std::min(
          text.size(), whole.size() + (text.substr(whole.size()).starts_with("\r\n") ? 2 : 1)));
      if (const auto content = whole.substr(
              0, comment.find(whole, {0, whole.size()}).value_or(Span{whole.size()}).begin);
          !no_data.matches(content))
        rows_.push_back({line, content});
    }
    split_rows();
    take_heading();
  }

  std::vector<double> times() const {
    static const Pattern thousands(R"(^[1-9]\d{0,2}[,.]\d{3}$)");
    const size_t column = choose_column();
    const auto has_decimal = [&](char mark) {
      return std::ranges::any_of(rows_, [&](const ListRow& row) {
        return column < row.cells.size() && row.cells[column].find(mark) != std::string::npos &&
               !thousands.matches(row.cells[column]);
      });
    };
    const char doubtful_mark = has_decimal(',') ? '.' : ',';
    std::vector<double> times;
    for (const ListRow& row : rows_) {
      const std::string cell = column < row.cells.size() ? row.cells[column] : "";
      const double time = time_in(cell).value_or(-1);
      if (time < 0 || time > 1e100)
        refuse_as_time(row, cell);
      if (row.cells.size() != rows_.front().cells.size() && !list_->column &&
          heading_.cells.size() < 2)
        fail(row,
             "this row has another number of cells than the first; fill it in, and write no blanks "
             "within a number");
      if (cell.find(doubtful_mark) != std::string::npos)
        fail(row, fmt::format("this {} may be a decimal one or one of thousands; write decimal "
                              "points, and no thousands separators",
                              doubtful_mark == ',' ? "comma" : "point"));
      if (row.cells.front().empty() && !rows_.front().cells.front().empty())
        fail(row, "this row has no first cell; if it is a total, remove it");
      if (list_->is_cumulative && !times.empty() && time < times.back())
        fail(row, "a time from the start cannot go back; are these times between failures?");
      times.push_back(time);
    }
    if (column > 0 && is_newest_first())
      fail(rows_.front(), "the newest failure comes first; sort the rows from the oldest");
    if (list_->is_cumulative)
      std::adjacent_difference(times.begin(), times.end(), times.begin());
    return times;
  }

private:
  [[noreturn]] void fail(const ListRow& row, std::string_view problem) const {
    throw InputError(fmt::format("{}:{}: {}", list_->path, row.line, problem));
  }

  [[noreturn]] void refuse_as_time(const ListRow& row, std::string_view text) const {
    fail(row, fmt::format("'{}' is no time; write a number from 0, with no unit", clip(text, 40)));
  }

  /// The last row is never a title, so it tells the separator.
  void split_rows() {
    static const Pattern unquoted_comma(R"(^[^"]*(?:"[^"]*"[^"]*)*,)");
    const std::string_view last = rows_.empty() ? "" : rows_.back().text;
    const size_t mark = last.find_first_of(";\t|");
    separator_ = mark != last.npos ? last[mark] : unquoted_comma.matches(last) ? ',' : ' ';
    for (ListRow& row : rows_) {
      const std::string text(row.text);
      for (const std::string& cell :
           boost::tokenizer(text, boost::escaped_list_separator<char>('\0', separator_, '"')))
        if (separator_ != ' ' || !cell.empty())
          row.cells.emplace_back(trim(cell));
      while (row.cells.size() > 1 && row.cells.back().empty())
        row.cells.pop_back();
    }
  }

  /// The data start at the first row that has a number, and words only where the last row has.
  void take_heading() {
    const auto first = std::ranges::find_if(rows_, [&](const ListRow& row) {
      const Words& last = rows_.back().cells;
      for (size_t i = 0; i < row.cells.size(); ++i)
        if (!time_in(row.cells[i]) && !row.cells[i].empty() &&
            (i >= last.size() || time_in(last[i])))
          return false;
      return std::ranges::any_of(row.cells,
                                 [](const auto& cell) { return time_in(cell).has_value(); });
    });
    if (first == rows_.end())
      throw InputError(
          list_->path +
          " has no times; write the time between each two failures, one a line, with no unit");
    // A row of data that is spoiled must not pass for a title, and so be left out.
    static const Pattern spoiled(R"(^\W*\d[\d.,-]*(?: ?\pL*\W*$|"?[,;|\t]))");
    for (auto row = rows_.begin(); row != first; heading_ = *row++)
      if (spoiled.matches(row->text))
        refuse_as_time(*row, row->text);
    rows_.erase(rows_.begin(), first);
    // Several numbers and nothing else are a list, which reads as one column.
    if (rows_.size() == 1 && heading_.cells.size() != rows_.front().cells.size() && !list_->column)
      for (const ListRow all = std::exchange(rows_, {}).front();
           const std::string& cell : all.cells)
        rows_.push_back({all.line, all.text, {cell}});
  }

  bool is_numbered(double step) const {
    const double first = time_in(rows_.front().cells.front()).value_or(-1);
    for (size_t i = 0; i < rows_.size(); ++i)
      if (time_in(rows_[i].cells.front()) != first + step * static_cast<double>(i))
        return false;
    return true;
  }

  bool is_newest_first() const {
    static const Pattern date(R"(^\d{4}-\d\d-\d\d)");
    const std::string& first = rows_.front().cells.front();
    return date.matches(first) ? rows_.back().cells.front() < first
                               : rows_.size() > 1 && is_numbered(-1);
  }

  size_t named_column(const std::string& name) const {
    for (size_t i = 0; i < heading_.cells.size(); ++i)
      if (lower_case(heading_.cells[i]) == lower_case(name))
        return i;
    if (const auto number = parse_integer(name); number > 0U)
      return number.value_or(1) - 1;
    throw InputError(fmt::format("--column: {} has no heading '{}'; give its number, from 1",
                                 list_->path, name));
  }

  /// The one column of numbers that does not number the rows, or the one whose heading says so.
  size_t choose_column() const {
    static const Pattern between(R"((?i)between|interval|tbf|gap)");
    static const Pattern from_start(R"((?i)cumul|elapsed|since.start|^total)");
    static const Pattern no_time(R"((?i)^(?:#|no\.?|id|number|severity|priority)$)");
    if (list_->column)
      return named_column(*list_->column);
    const Words& cells = rows_.front().cells;
    const auto heading_of = [&](size_t i) {
      return heading_.cells.size() == cells.size() ? std::string_view(heading_.cells[i])
             : cells.size() == 1                   ? heading_.text
                                                   : "";
    };
    const bool is_labelled =
        cells.size() > 1 && (is_numbered(1) || is_numbered(-1) || no_time.matches(heading_of(0)));
    std::vector<size_t> numeric;
    for (size_t i = is_labelled ? 1 : 0; i < cells.size(); ++i) {
      if (list_->is_cumulative
              ? from_start.matches(heading_of(i))
              : between.matches(heading_of(i)) && !from_start.matches(heading_of(i)))
        return i;
      if (time_in(cells[i]) && !no_time.matches(heading_of(i)))
        numeric.push_back(i);
    }
    if (numeric.size() != 1)
      fail(rows_.front(), separator_ == ',' && cells.size() == 2 && heading_of(0).empty()
                              ? "this comma may be a decimal one, one of thousands or a separator; "
                                "write decimal points, or head both columns"
                              : "it is not clear which column has the times between failures, as "
                                "plain numbers; choose one with --column");
    if (from_start.matches(heading_of(numeric.front())))
      fail(heading_,
           "these look like times from the start; give --cumulative, or --column to take them as "
           "times between failures");
    return numeric.front();
  }

  const FailureList* list_;
  char separator_ = ' ';
  ListRow heading_;
  std::vector<ListRow> rows_;
};

} // namespace

std::vector<double> read_failure_times(const FailureList& list) try {
  return FailureTable(list).times();
} catch (const boost::escaped_list_error&) {
  throw InputError(list.path + " is no text; write the time between each two failures, one a line");
}

} // namespace bootfarm
