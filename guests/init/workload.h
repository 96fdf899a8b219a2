#pragma once

// Runs two real-time processes, a and b, and traces them as bootfarm's FreeRTOS hooks would.
// `variant` is "correct", or "boost", in which b raises its priority and preempts a.
void run_workload(const char* variant);
