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
  std::vector<std::string> cells;
};

/// The commas and points within the numbers of a list.
struct Separators {
  bool has_decimal_comma = false;
  const ListRow* doubtful = nullptr;
  const ListRow* point = nullptr;

  void see(const ListRow& row, const std::string& cell) {
    static const Pattern thousands(R"(^[1-9]\d{0,2},\d{3}$)");
    if (cell.find(',') != std::string::npos && !thousands.matches(cell))
      has_decimal_comma = true;
    else if (cell.find(',') != std::string::npos && doubtful == nullptr)
      doubtful = &row;
    if (cell.find('.') != std::string::npos && point == nullptr)
      point = &row;
  }
};

class FailureTable {
public:
  explicit FailureTable(const FailureList& list) : list_(&list) {
    static const Pattern comment(R"(^#(?:$|[^\d,;\t])| # )");
    static const Pattern summary(R"((?i)^[\s",;]*(?:total|sum|mean|average)\b[\s":,;|]+\d)");
    std::string_view text = list.text;
    if (is_utf16(text))
      throw InputError(list.path + " is UTF-16; save it as UTF-8");
    text = without_bom(text);
    for (size_t line = 1; !text.empty(); ++line) {
      const auto whole = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(std::min(
          text.size(), whole.size() + (text.substr(whole.size()).starts_with("\r\n") ? 2 : 1)));
      if (const auto content = whole.substr(
              0, comment.find(whole, {0, whole.size()}).value_or(Span{whole.size()}).begin);
          content.find_first_not_of(" \t,;|\"") != std::string_view::npos &&
          !summary.matches(content))
        rows_.push_back({line, content});
    }
    split_rows();
    take_heading();
  }

  std::vector<double> times() {
    const auto column = choose_column();
    if (column > 0U)
      check_first_column();
    std::vector<double> times;
    Separators marks;
    for (const ListRow& row : rows_) {
      if (column && *column >= row.cells.size())
        fail(row,
             fmt::format("this row has no column {}; fill it in or remove the row", *column + 1));
      for (size_t i = column.value_or(0); i < (column ? *column + 1 : row.cells.size()); ++i) {
        const auto time = number_in(row.cells[i]);
        marks.see(row, row.cells[i]);
        if (!time || *time < 0 || *time > 1e100)
          fail(row, fmt::format("'{}' is no time; write a number from 0, with no unit",
                                clip(row.cells[i], 40)));
        if (is_cumulative_ && !times.empty() && *time < times.back())
          fail(row, "a time from the start cannot go back; are these times between failures?");
        times.push_back(*time);
      }
    }
    if (marks.doubtful != nullptr && !marks.has_decimal_comma)
      fail(*marks.doubtful,
           "this comma may be a decimal one or one of thousands; write decimal points, and no "
           "thousands separators");
    if (marks.point != nullptr && marks.has_decimal_comma)
      fail(*marks.point,
           "this has a point, and others have a decimal comma; write decimal points, and no "
           "thousands separators");
    if (is_cumulative_)
      std::adjacent_difference(times.begin(), times.end(), times.begin());
    return times;
  }

private:
  [[noreturn]] void fail(const ListRow& row, std::string_view problem) const {
    throw InputError(fmt::format("{}:{}: {}", list_->path, row.line, problem));
  }

  /// A comma that is left in a cell is a decimal one.
  static std::optional<double> number_in(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parse_number(std::string_view(cell).substr(cell.starts_with('+') ? 1 : 0));
  }

  static bool has_number(const ListRow& row) {
    return std::ranges::any_of(row.cells,
                               [](const auto& cell) { return number_in(cell).has_value(); });
  }

  /// The last row is never a title, so it tells the separator.
  void split_rows() {
    static const Pattern unquoted_comma(R"(^[^"]*(?:"[^"]*"[^"]*)*,)");
    static const Pattern decimal_comma(R"(^ *(?:\d+,\d+|\d+)(?: +(?:\d+,\d+|\d+))+ *$)");
    for (auto row = rows_.rbegin(); row != rows_.rend() && separator_ == ' '; ++row) {
      if (const size_t at = row->text.find_first_of(";\t|"); at != std::string_view::npos)
        separator_ = row->text[at];
      else if (unquoted_comma.matches(row->text) && !decimal_comma.matches(row->text))
        separator_ = ',';
      if (row + 1 != rows_.rend() &&
          (row + 1)->text.find_first_not_of("0123456789.,;|\t\" ") != std::string_view::npos)
        break;
    }
    for (ListRow& row : rows_) {
      const std::string text(row.text);
      for (const std::string& cell :
           boost::tokenizer(text, boost::escaped_list_separator<char>('\0', separator_, '"')))
        if (separator_ != ' ' || !cell.empty())
          row.cells.emplace_back(trim(cell));
      while (!row.cells.empty() && row.cells.back().empty())
        row.cells.pop_back();
    }
    std::erase_if(rows_, [](const ListRow& row) { return row.cells.empty(); });
  }

  /// The data start at the first row that has its numbers where the last row has.
  void take_heading() {
    const auto is_data = [&](const ListRow& row) {
      const auto& last = rows_.back().cells;
      for (size_t i = 0; i < row.cells.size(); ++i)
        if (!number_in(row.cells[i]) && !row.cells[i].empty() &&
            (i >= last.size() || number_in(last[i])))
          return false;
      return has_number(row) && (row.cells.size() == last.size() || number_in(row.cells.front()));
    };
    const auto first = std::ranges::find_if(rows_, is_data);
    if (first == rows_.end())
      throw InputError(
          list_->path +
          " has no times; write the time between each two failures, one a line, with no unit");
    // A row of data that is spoilt must not pass for a title, and so be left out.
    static const Pattern mistyped_time(R"(^\W*\d[\d.,]* ?\pL*\W*$)");
    static const Pattern numbered(R"(^\W*\d[\d\W]*$)");
    for (auto row = rows_.begin(); row != first; heading_ = *row++)
      if (mistyped_time.matches(row->text) ||
          (row->cells.size() == first->cells.size() && numbered.matches(row->cells.front())))
        fail(*row, fmt::format("'{}' is no time; write a number from 0, with no unit",
                               clip(row->text, 40)));
    rows_.erase(rows_.begin(), first);
  }

  bool counts_rows(size_t column) const {
    const double first = number_in(rows_.front().cells[column]).value_or(-1);
    for (size_t i = 0; i < rows_.size(); ++i)
      if (number_in(rows_[i].cells[column]) != first + static_cast<double>(i))
        return false;
    return rows_.size() > 1 && (first == 0 || first == 1);
  }

  /// It numbers or dates the rows.
  void check_first_column() const {
    static const Pattern date(R"(^\d{4}-\d\d-\d\d)");
    const std::string& first = rows_.front().cells.front();
    const std::string& last = rows_.back().cells.front();
    if (last.empty() && !first.empty())
      fail(rows_.back(), "this row has no first cell; if it is a total, remove it");
    if (date.matches(first)
            ? last < first
            : number_in(last) == 1 && number_in(first) == static_cast<double>(rows_.size()) &&
                  rows_.size() > 1)
      fail(rows_.front(), "the newest failure comes first; sort the rows from the oldest");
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

  /// Two columns with no heading, whose first neither counts nor dates the rows.
  void refuse_doubtful_comma(bool is_table) const {
    const auto width = [](const ListRow& row) { return row.cells.size(); };
    if (separator_ == ',' && heading_.cells.size() != 2 && rows_.size() > 1 &&
        width(std::ranges::max(rows_, {}, width)) == 2 &&
        !(is_table && (counts_rows(0) || !number_in(rows_.front().cells[0]))))
      fail(*std::ranges::find(rows_, 2U, width),
           "this comma may be a decimal one, one of thousands or a separator; write decimal "
           "points, or head both columns");
  }

  /// None if every cell is a time.
  std::optional<size_t> choose_column() const {
    const size_t width = rows_.front().cells.size();
    const auto odd =
        std::ranges::find_if(rows_, [&](const ListRow& row) { return row.cells.size() != width; });
    const bool is_table = odd == rows_.end();
    refuse_doubtful_comma(is_table);
    if (list_->column)
      return named_column(*list_->column);
    if (width > 1 && heading_.cells.size() == width)
      return headed_column(is_table);
    if (!is_table && (width < 3 || counts_rows(0)))
      fail(*odd,
           "this row has another number of cells than the first; fill it in, and write no blanks "
           "within a number");
    if (width == 1)
      refuse_running_totals(heading_.text);
    std::vector<size_t> candidates;
    for (size_t i = 0; is_table && i < width; ++i)
      if (width == 1 || (number_in(rows_.front().cells[i]) && !(i == 0 && counts_rows(i))))
        candidates.push_back(i);
    if (candidates.size() == 1)
      return candidates.front();
    if (!is_table || (candidates.size() == width && (rows_.size() == 1 || width > 3)))
      return std::nullopt;
    refuse_choice();
  }

  std::optional<size_t> headed_column(bool is_table) const {
    static const Pattern between(
        R"((?i)between|interval|inter.?(?:failure|arrival)|tbf|gap|^x(?:_?i)?$)");
    static const Pattern time(R"((?i)time|dur|sec|min|hour|day|week|^[thsd]$)");
    static const Pattern running_number(
        R"((?i)^(?:#|n|no\.?|nr\.?|i|id|index|(?:failure|error)(?:.(?:number|no\.?|id|#))?|number)$)");
    const auto& headings = heading_.cells;
    std::vector<size_t> candidates;
    for (size_t i = 0; i < headings.size(); ++i) {
      if (running_number.matches(headings[i]) || (i == 0 && is_table && counts_rows(i)))
        continue;
      if (is_cumulative_ ? tells_totals(headings[i])
                         : between.matches(headings[i]) && !tells_totals(headings[i]))
        return i;
      if (number_in(rows_.front().cells[i]))
        candidates.push_back(i);
    }
    if (rows_.size() == 1 && candidates.size() == headings.size())
      return std::nullopt;
    // The only numbers may be severities, beside times that are written in another way.
    if (candidates.size() != 1 ||
        (!time.matches(headings[candidates.front()]) &&
         std::ranges::any_of(headings, [](const auto& heading) { return time.matches(heading); })))
      refuse_choice();
    refuse_running_totals(headings[candidates.front()]);
    return candidates.front();
  }

  static bool tells_totals(std::string_view heading) {
    static const Pattern from_start(R"((?i)cumul|elapsed|since.start|^total)");
    return from_start.matches(heading);
  }

  void refuse_running_totals(std::string_view heading) const {
    if (tells_totals(heading) && !is_cumulative_)
      fail(heading_,
           "these look like times from the start; give --cumulative, or --column to take them as "
           "times between failures");
  }

  [[noreturn]] void refuse_choice() const {
    fail(rows_.front(),
         "it is not clear which column has the times between failures, as plain numbers; choose "
         "one with --column");
  }

  const FailureList* list_;
  bool is_cumulative_ = list_->is_cumulative;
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
