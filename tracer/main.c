// SPDX-License-Identifier: GPL-2.0-or-later
// The tool's options and its output. The trace takes over standard output.

#include "tracer.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

Addr text_start, text_end, load_bias;
ULong blocks_run, most_blocks = ~0ULL, most_output = ~0ULL;
UChar oddities;

static Long entry_in_file, text_in_file, text_size;
static const HChar *input = "/dev/null", *output = "/dev/null";
static Int trace = -1;
static struct trace_state records[2048];
static UInt recorded;

static void flush(void) {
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
    flush();
  records[recorded] = (struct trace_state){.kind = kind};
  return &records[recorded++];
}

static void end_trace(enum trace_ending why) {
  settle_result();
  *add_record(trace_end) = (struct trace_state){
      .kind = trace_end, .condition = why, .width = oddities, .value = blocks_run};
  flush();
}

void stop_program(enum trace_ending why) {
  end_trace(why);
  VG_(exit)(1);
}

static void on_exit(Int status) {
  (void)status;
  end_trace(trace_exited);
}

static void in_child(ThreadId thread) {
  (void)thread;
  VG_(close)(trace);
  trace = -1;
}

static void redirect(Int stream, const HChar* path, Int flags) {
  const Int file = VG_(fd_open)(path, flags, 0644);
  if (file < 0) {
    VG_(fmsg)("cannot open %s\n", path);
    VG_(exit)(1);
  }
  VG_(dup2)(file, stream);
  VG_(close)(file);
}

static void begin(void) {
  // A block then ends at every jump, and all of it runs once it is entered.
  VG_(clo_vex_control).guest_chase = False;
  VG_(clo_vex_control).iropt_unroll_thresh = 0;
  trace = VG_(safe_fd)((Int)sr_Res(VG_(dup)(1)));
  // So that the program and its reader do not have to take turns.
  VG_(do_syscall)(__NR_fcntl, trace, VKI_F_SETPIPE_SZ, 1 << 20, 0, 0, 0, 0, 0);
  redirect(0, input, VKI_O_RDONLY);
  redirect(1, output, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_TRUNC);
  VG_(atfork)(NULL, NULL, in_child);
  pin_start();
  load_bias -= entry_in_file;
  text_start = load_bias + text_in_file;
  text_end = text_start + text_size;
  add_record(trace_begin);
  flush();
}

static IRSB* instrument(VgCallbackClosure* closure, IRSB* block, const VexGuestLayout* layout,
                        const VexGuestExtents* extents, const VexArchInfo* host, IRType guest_word,
                        IRType host_word) {
  (void)closure, (void)layout, (void)host, (void)guest_word, (void)host_word;
  return record_states(block, extents);
}

static Bool take_option(const HChar* word) {
  return VG_INT_CLO(word, "--entry", entry_in_file) || VG_INT_CLO(word, "--text", text_in_file) ||
         VG_INT_CLO(word, "--text-size", text_size) ||
         VG_INT_CLO(word, "--most-blocks", most_blocks) ||
         VG_INT_CLO(word, "--most-output", most_output) || VG_STR_CLO(word, "--input", input) ||
         VG_STR_CLO(word, "--output", output);
}

static void usage(void) {
  VG_(printf)("    `bootfarm mechanism` starts this tool, and gives it its options.\n");
}

static void declare(void) {
  VG_(details_name)("bootfarm-tracer");
  VG_(details_description)("records fine-grained basic blocks");
  VG_(details_copyright_author)("GNU GPL, version 2 or later.");
  VG_(details_bug_reports_to)("bootfarm's maintainers");
  VG_(basic_tool_funcs)(begin, instrument, on_exit);
  VG_(needs_command_line_options)(take_option, usage, usage);
  VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
}

VG_DETERMINE_INTERFACE_VERSION(declare)
