#pragma once

#include "reports/document.hpp"
#include "reports/formats/xml.hpp"

namespace bootfarm {

/// Adds a plot as inline SVG. The page's style sheet gives it its colours.
void draw(pugi::xml_node parent, const Plot& plot);

} // namespace bootfarm
