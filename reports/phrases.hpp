#pragma once

#include "models/campaign/series.hpp"
#include "models/text.hpp"
#include "reports/document.hpp"

namespace bootfarm {

// What several reports say alike.

/// "ACCEPT" and the like.
std::string label_of(Decision decision);

/// "fails at most 1 boot in 167".
std::string in_words(double lower_bound);

/// " (FAULTS INJECTED: panic)" and the like, so that such a series is never taken for a plain one.
std::string marks(const Manifest& manifest);

/// Without the unit, to the millisecond.
std::string format_seconds(double value);

/// A bar of text, of a fixed width.
std::string bar(double share);

/// `what` stands between the count and the signature.
Excerpt excerpt_of(const Group& group, const std::string& what, std::string command);

/// The command that prints a run's console.
std::string log_command_for(const std::string& folder, uint64_t run);

/// Quoted by RFC 4180, and never a formula to a spreadsheet.
std::string csv_cell(std::string_view raw);

} // namespace bootfarm
