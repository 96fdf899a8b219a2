#include "parsers/console/logger_prefix.hpp"

#include <algorithm>

#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

Duration seconds_in(std::string_view number) {
  std::string text(number);
  std::replace(text.begin(), text.end(), ',', '.');
  return from_seconds(parse_number(text).value_or(0));
}

// A leap year, so that each day of a date without a year exists.
constexpr std::chrono::year no_year{2000};

/// The dates that a logger's may stand for, by each order of year, month and day.
std::vector<std::chrono::year_month_day> readings_of(std::string_view date) {
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  static const Pattern field(R"(\d+|[A-Z][a-z]{2})");
  std::vector<unsigned> numbers;
  std::optional<unsigned> month;
  for (auto span = field.find(date, {0, date.size()}); span;
       span = field.find(date, {span->end, date.size()})) {
    const auto word = date.substr(span->begin, span->end - span->begin);
    if (const auto number = parse_integer(word))
      numbers.push_back(static_cast<unsigned>(*number));
    else if (const size_t place = months.find(word); place != months.npos)
      month = static_cast<unsigned>(place / 3 + 1);
  }
  const auto make = [](unsigned y, unsigned m, unsigned d) {
    return std::chrono::year(static_cast<int>(y < 100 ? y + 2000 : y)) /
           std::chrono::month(std::min(m, 99U)) / std::chrono::day(std::min(d, 99U));
  };
  if (month && numbers.size() == 1)
    return {make(static_cast<int>(no_year), *month, numbers[0])};
  if (month && numbers.size() == 2)
    return {make(numbers[0], *month, numbers[1]), make(numbers[1], *month, numbers[0])};
  if (numbers.size() != 3)
    return {};
  return {make(numbers[0], numbers[1], numbers[2]), make(numbers[2], numbers[1], numbers[0]),
          make(numbers[2], numbers[0], numbers[1])};
}

} // namespace

std::optional<LoggerPrefix> find_logger_prefix(std::string_view line) {
  // minicom, tio, picocom, ts, PuTTY, Tera Term, LAVA, Jenkins, GitLab and GitHub: a clock time,
  // after a date in any order. Then grabserial, with or without its clock, and `ts -s %.s`.
  static const Pattern prefix(
      R"(^\[?(?:(?:[A-Z][a-z]{2},? +){0,2}\d{1,4}(?:[-/. ]\w{1,3}[-/. ]\d{2,4})?,?[T _-])?)"
      R"((\d\d?):(\d\d):(\d\d(?:[.,]\d{1,9})?)(?: ?([AP]M))?(?:Z|[+-]\d\d:?\d\d)?(?: \d{4}| \d+\.\d{6})?)"
      R"((?:\]:? ?| -> | \d\d[OE][ +]|:? |$)|^\[ *(\d{1,9}\.\d{6}) +\d+\.\d{6}\] ?|^(\d{1,10}\.\d{6}) )");
  // Spares most lines the expression: each form has a digit very early on.
  const auto head = line.substr(0, 12);
  if (head.starts_with("[ ") || head.starts_with('@') ||
      head.find_first_of("0123456789") == std::string_view::npos)
    return std::nullopt;
  const auto found = prefix.groups(line.substr(0, 64));
  if (found.empty())
    return std::nullopt;
  auto hours = seconds_in(found[1]);
  if (!found[4].empty())
    hours = hours % 12s + (found[4] == "PM" ? 12s : 0s);
  return LoggerPrefix{
      found[0].size(),
      hours * 3600 + seconds_in(found[2]) * 60 + seconds_in(found[3]) + seconds_in(found[5]) +
          seconds_in(found[6]),
      found[1].empty() ? std::string_view() : line.substr(0, found[1].data() - line.data()),
      !found[1].empty()};
}

std::optional<int> days_between(std::string_view earlier, std::string_view later) {
  using namespace std::chrono;
  const auto from = readings_of(earlier);
  const auto to = readings_of(later);
  std::optional<int> fewest;
  for (size_t order = 0; order < std::min(from.size(), to.size()); ++order) {
    year_month_day end = to[order];
    // Without its year, a date that goes back lies in the next.
    if (end.year() == no_year && end < from[order])
      end += years(1);
    if (from[order].ok() && end.ok() && end > from[order]) {
      const auto span = static_cast<int>((sys_days(end) - sys_days(from[order])).count());
      fewest = std::min(span, fewest.value_or(span));
    }
  }
  return fewest;
}

} // namespace bootfarm
