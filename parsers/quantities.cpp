#include "parsers/quantities.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

template <class Number>
std::optional<Number> whole_text(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

} // namespace

std::optional<uint64_t> parse_integer(std::string_view text) {
  return whole_text<uint64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = whole_text<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<double> parse_printed_number(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  const char* end = lower.data() + lower.size();
  if (uint64_t hex = 0; lower.starts_with("0x"))
    if (const auto read = std::from_chars(lower.data() + 2, end, hex, 16);
        read.ptr == end && read.ec == std::errc{})
      return static_cast<double>(hex);
  return parse_number(lower.substr(lower.starts_with('+') ? 1 : 0));
}

Duration parse_duration(std::string_view text) {
  static const Pattern part(
      R"(^ *(\d*\.?\d+) *(?:(us|µs|ms)|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?))");
  static const std::map<std::string, double> units{
      {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  const std::string lower = lower_case(trim(text));
  double seconds = 0;
  std::string_view rest = lower;
  do {
    const auto found = part.groups(rest);
    if (found.empty())
      throw InputError(fmt::format(
          R"('{}' is not a duration; write a number and a unit, as in "500ms", "1.5s" or "8h")",
          text));
    const auto unit = fmt::format("{}{}{}{}{}", found[2], found[3], found[4], found[5], found[6]);
    seconds += parse_number(found[1]).value_or(HUGE_VAL) * units.at(unit);
    rest.remove_prefix(found[0].size());
  } while (!rest.empty());
  if (seconds > to_seconds(limits::longest_duration))
    throw InputError(fmt::format("'{}' is past the limit of a year; use a shorter duration", text));
  return from_seconds(seconds);
}

uint64_t parse_size(std::string_view text, uint64_t default_unit) {
  static const Pattern size(R"(^(\d*\.?\d+) *(?:([kmgt])(?:i?b)?|(b))?$)");
  const std::string lower = lower_case(trim(text));
  const auto found = size.groups(lower);
  double bytes = 0;
  if (!found.empty()) {
    double unit = found[3].empty() ? static_cast<double>(default_unit) : 1;
    if (!found[2].empty())
      unit = std::pow(1024.0, std::string_view("kmgt").find(found[2]) + 1);
    bytes = parse_number(found[1]).value_or(0) * unit;
  }
  if (bytes < 1 || bytes > 0x1p60)
    throw InputError(fmt::format(R"('{}' is not a size; write it as in "256M" or "2G")", text));
  return static_cast<uint64_t>(bytes);
}

double parse_growth(std::string_view text) {
  text = trim(text);
  const auto percent =
      text.ends_with('%') ? parse_number(trim(text.substr(0, text.size() - 1))) : std::nullopt;
  return percent > 100 ? *percent / 100 : parse_share(text);
}

double parse_share(std::string_view text) {
  static const Pattern share(R"(^([^ /%]+)(?: *(%)|(?: */ *| in )(\S+))?$)");
  const auto found = share.groups(trim(text));
  double value = -1;
  if (!found.empty()) {
    const double per = found[2].empty() ? 1 : 100;
    const double divisor = found[3].empty() ? per : parse_number(found[3]).value_or(0);
    value = divisor > 0 ? parse_number(found[1]).value_or(-1) / divisor : -1;
  }
  if (value < 0 || value > 1)
    throw InputError(fmt::format(
        R"('{}' is not a share from 0 to 1; write it as in 0.02, "2%" or "1/50")", text));
  return value;
}

} // namespace bootfarm
