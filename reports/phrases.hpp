#pragma once

#include "models/campaign/series.hpp"
#include "reports/document.hpp"

namespace bootfarm {

// What several reports say alike.

/// "fails at most 1 boot in 167".
std::string in_words(double lower_bound);

/// "after stage 'kernel'".
std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage);

/// " (FAULTS INJECTED: panic)" and the like, so that such a series is never taken for a plain one.
std::string marks(const Manifest& manifest);

/// Without the unit, to the millisecond.
std::string format_seconds(double value);

/// A bar of text, of a fixed width.
std::string bar(double share);

/// `what` stands between the count and the signature.
Excerpt excerpt_of(const Group& group, const std::string& what, std::string command);

/// The first lines of an excerpt, or its last.
std::vector<std::string_view> some_lines(std::string_view excerpt, size_t lines, bool from_start);

/// The same, indented.
std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start);

/// Quoted by RFC 4180, and never a formula to a spreadsheet.
std::string csv_cell(std::string_view raw);

} // namespace bootfarm
