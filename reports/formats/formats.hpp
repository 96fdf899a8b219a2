#pragma once

#include "reports/document.hpp"

namespace bootfarm {

struct TerminalStyle {
  /// None for a pipe, where no line is wrapped.
  std::optional<size_t> columns;
  bool colour = false;
  /// Only a few lines of each conclusion that offers them.
  bool is_brief = false;
};

/// Leads with the decision and ends with the next step.
std::string as_text(const Document& document, TerminalStyle style);
/// Each conclusion's `rows`.
std::string as_csv(const Document& document);

/// One file that asks for no other.
std::string as_html(const Document& document);
/// The same with a line on top, and with a script that fetches the page again and again.
std::string as_live_html(const Document& document, const std::string& state);
/// That script, which the page asks for as live.js.
std::string_view live_script();
/// Short enough for a pull request's comment.
std::string as_markdown(const Document& document);
/// A case for each decision and each of its checks. No case fails where the decision accepts.
std::string as_junit(const Document& document);
/// Version 5.3 of KernelCI's schema.
std::string as_kcidb(const Document& document);

} // namespace bootfarm
