#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/time.hpp"

namespace bootfarm {

// Quantities as users type them. Those that cannot give nothing throw InputError with an example.

/// "500ms", "1.5s", "2 min", "1h30m".
Duration parse_duration(std::string_view text);

/// "512M", "1.5 GiB": powers of 1024. A bare number is taken in `default_unit` bytes.
uint64_t parse_size(std::string_view text, uint64_t default_unit = 1);

/// "0.02", "2%", "1/50", "1 in 50": from 0 to 1.
double parse_share(std::string_view text);

/// A share, which as a percentage may pass 100%.
double parse_growth(std::string_view text);

/// Decimal digits and nothing else.
std::optional<uint64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);
/// The same as a guest prints it, which may be with a plus sign or in hexadecimal.
std::optional<double> parse_printed_number(std::string_view text);

} // namespace bootfarm
