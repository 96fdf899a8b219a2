// Follows every program that init starts, to list them or to hold some at their start.

#pragma once

/// `order` is "MILLISECONDS START PROGRAM": that start of the program is held so long.
void plan_delay(long fault, const char* order);

/// Every start and end is reported, and the first process is followed until the run ends.
void plan_listing(long fault);

/// `name` is this program's argv[0]. `in_new_root`, if any, is called there just before an init
/// starts that has switched to another root. Without that or a plan, this does nothing.
void start_tracer(char* name, void (*in_new_root)(void));
