// SPDX-License-Identifier: GPL-2.0-or-later

#include "records.h"

#include <pub_tool_libcassert.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

Addr text_start, text_end, load_bias;
ULong blocks_run, most_blocks = ~0ULL, most_output = ~0ULL;
UChar oddities;

static Int trace = -1;
static struct trace_state records[2048];
static UInt recorded;
static void (*before_end)(void);

void flush_trace(void) {
  const HChar* at = (const HChar*)records;
  for (Int left = (Int)(recorded * sizeof *records); trace >= 0 && left > 0;) {
    const Int count = VG_(write)(trace, at, left);
    if (count <= 0)
      VG_(exit)(1);
    at += count;
    left -= count;
  }
  recorded = 0;
}

struct trace_state* add_record(enum trace_kind kind) {
  if (recorded == sizeof records / sizeof *records)
    flush_trace();
  records[recorded] = (struct trace_state){.kind = kind};
  return &records[recorded++];
}

void open_trace(void (*settle)(void)) {
  before_end = settle;
  trace = VG_(safe_fd)((Int)sr_Res(VG_(dup)(1)));
  // So that the program and its reader do not have to take turns.
  VG_(do_syscall)(__NR_fcntl, trace, VKI_F_SETPIPE_SZ, 1 << 20, 0, 0, 0, 0, 0);
}

void close_trace(ThreadId thread) {
  (void)thread;
  VG_(close)(trace);
  trace = -1;
}

void end_trace(enum trace_ending why) {
  before_end();
  *add_record(trace_end) = (struct trace_state){
      .kind = trace_end, .condition = why, .width = oddities, .value = blocks_run};
  flush_trace();
}

void stop_program(enum trace_ending why) {
  end_trace(why);
  VG_(exit)(1);
}
