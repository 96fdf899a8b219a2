#include "cli/reporting.hpp"

namespace bootfarm {

Exit report_command(const ReportArguments& arguments) {
  const Format format = format_flag(arguments.format, arguments.json);
  return exit_for(print_reports(find_merges(arguments.folders), format));
}

} // namespace bootfarm
