// SPDX-License-Identifier: GPL-2.0-or-later
// The tool's options and its start.

#include "records.h"
#include "repeatable.h"
#include "states.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_vki.h>

static Long entry_in_file, text_in_file, text_size;
static const HChar *input = "/dev/null", *output = "/dev/null";

static void on_exit(Int status) {
  (void)status;
  end_trace(trace_exited);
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
  open_trace(settle_result);
  redirect(0, input, VKI_O_RDONLY);
  redirect(1, output, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_TRUNC);
  VG_(atfork)(NULL, NULL, close_trace);
  pin_start();
  load_bias -= entry_in_file;
  text_start = load_bias + text_in_file;
  text_end = text_start + text_size;
  add_record(trace_begin);
  flush_trace();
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
