#include "workflows/explain.hpp"

#include "cli/reporting.hpp"
#include "reports/campaign/clues.hpp"

namespace bootfarm {

Exit explain_command(const ExplainArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  Document document;
  for (const auto& folders : require_merges(arguments.folders)) {
    const Series series = load_series(folders);
    const Summary summary;
    document.conclusions.push_back(conclude_clues(
        {series, summary, "", log_commands(series, folders), explain_series(series, folders)}));
  }
  return exit_for(print_document(document, format));
}

} // namespace bootfarm
