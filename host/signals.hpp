#pragma once

namespace bootfarm {

/// From now on, SIGINT, SIGTERM and SIGHUP only ask the program to stop.
void catch_stop_signals();
bool is_stop_requested();

} // namespace bootfarm
