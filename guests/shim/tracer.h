// Follows every program that init starts, to list them or to hold some at their start.

#pragma once

/// `order` is "MILLISECONDS START PROGRAM": that start of the program is held so long.
void plan_delay(long fault, const char* order);

/// Every start and end is reported, and the first process is followed until the run ends.
void plan_listing(long fault);

/// Does nothing if nothing is planned. `name` is this program's argv[0].
void start_tracer(char* name);
