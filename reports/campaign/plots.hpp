#pragma once

#include "reports/campaign/report.hpp"

namespace bootfarm {

// No plot grows with the number of runs.

/// The anytime-valid lower bound against N, which is sound at every point of the curve.
Plot bound_plot(const CampaignView& view);

/// Times, and failures, over the campaign.
Plot timeline_plot(const Series& series);

/// A measure from run to run, which shows a drift or two levels. It needs a run with a value.
Plot measure_plot(const Series& series, size_t measure);

/// These need passed runs with times.
Plot histogram_plot(const CampaignView& view);
Plot waterfall_plot(const CampaignView& view);

} // namespace bootfarm
