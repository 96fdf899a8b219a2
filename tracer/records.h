// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "tracer.h"

/// The program's own code in memory, and how far that is from its addresses in the file.
extern Addr text_start, text_end, load_bias;
extern ULong blocks_run, most_blocks, most_output;
extern UChar oddities;

static inline Bool is_traced(Addr address) {
  return address - text_start < text_end - text_start;
}

/// Room for the next record, which is zeroed.
struct trace_state* add_record(enum trace_kind kind);
/// Takes over standard output for the records. `settle` adds those that are held back at the end.
void open_trace(void (*settle)(void));
void flush_trace(void);
/// A child of the program must not write to the trace.
void close_trace(ThreadId thread);
void end_trace(enum trace_ending why);
void stop_program(enum trace_ending why);
