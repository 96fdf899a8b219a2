#pragma once

#include "models/mechanism/analysis.hpp"
#include "reports/document.hpp"

namespace bootfarm::mechanism {

/// One step's part of the report, or all that there is. `folder` is for the commands that it shows.
Conclusion conclude(const Findings& findings, std::optional<Step> only, const std::string& folder);

std::string json_report(const Findings& findings);
/// A row a fault, or before there are faults a row for each sequence of each pair.
std::string csv_report(const Findings& findings);

constexpr std::string_view states_header =
    "kind,address,function,condition,frame,stack_size,stack_hash,return_address,value\n";
std::string state_row(const State& state, const Code& code);

/// Pools the inputs of one program or of all, for one operator or for all.
Behaviour behaviour_of(const Findings& findings, std::optional<size_t> program,
                       std::optional<Operator> kind = {});

// In plots.cpp.
Plot cluster_map(const Arrangement& arrangement);
Plot similarity_plot(const Arrangement& arrangement);
Plot spectrum_plot(std::string title, const Spectrum& spectrum, unsigned k);
Plot shares_plot(const Findings& findings, bool of_errors);
Plot history_plot(const Findings& findings);

/// Every site of a program, a row each.
Grid site_rows(const std::vector<Site>& sites);

constexpr const char* untraced_warning =
    "; outside the tracer it does something else, as a read of uninitialised memory would";

} // namespace bootfarm::mechanism
