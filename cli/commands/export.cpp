#include <fmt/core.h>

#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/campaign/archive.hpp"
#include "host/mechanism/study_folder.hpp"
#include "host/signals.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/json.hpp"
#include "workflows/campaign/open_campaign.hpp"

namespace bootfarm {
namespace {

constexpr auto export_readme = R"(A bootfarm campaign. In this folder:

  sha256sum --check --quiet SHA256SUMS    checks every file
  bootfarm report .                       rebuilds the report from the journal
  bootfarm check --profile P.toml .       judges the consoles again, by your own profile

logs/ has each run's console as the guest printed it. consoles.zst has the same with its times.
)";

} // namespace

Exit export_command(const ExportArguments& arguments) {
  if (mechanism::StudyFolder{arguments.folder}.exists())
    throw InputError(arguments.folder +
                     " is a failure-mechanism study, and not a campaign; pack the whole folder "
                     "with tar, or print it with `bootfarm report --format html`");
  const Document document = make_document(require_merges({arguments.folder}), {Format::html});
  std::string json;
  for (const Conclusion& conclusion : document.conclusions)
    json += conclusion.json;
  const std::string file = arguments.output.value_or(
      folder_name(fs::canonical(arguments.folder).filename().string()) + ".tar.gz");
  catch_stop_signals();
  export_campaigns(
      arguments.folder, file,
      {{"README.txt", export_readme}, {"report.html", as_html(document)}, {"report.json", json}},
      [] {
        if (is_stop_requested())
          throw Interrupted();
      });
  print(arguments.json ? json_line({{"archive", file}, {"sha256", sha256_of_file(file)}})
                       : printable(file) + "\n");
  return Exit::success;
}

} // namespace bootfarm
