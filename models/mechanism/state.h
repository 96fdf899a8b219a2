// What the tracer writes. It is C, since the tracer is.

#pragma once

#include <stdint.h>

enum trace_kind {
  // The five states of a fine-grained basic block.
  trace_ujs,
  trace_cjs,
  trace_cls,
  trace_brets,
  trace_arets,
  // The tracer has started.
  trace_begin,
  // `stack_size` bytes of code from `address` are run for the first time.
  trace_code,
  // `condition` is a trace_ending, `width` has trace_oddity bits, and `value` counts the blocks of
  // code that were run, in libraries too.
  trace_end,
};

enum trace_ending { trace_exited, trace_out_of_time, trace_out_of_output };
enum trace_oddity {
  trace_made_thread = 1,
  trace_made_process = 2,
  trace_read_host = 4,
  trace_called_exit = 8
};

struct trace_state {
  uint8_t kind;
  // Whether the jump was taken.
  uint8_t condition;
  // What `value` holds: the bytes of a result that the caller reads, or the number of arguments in
  // registers. 0 for nothing.
  uint8_t width;
  uint8_t unused;
  // The instruction's address, as in the ELF file. 0 in a library.
  uint32_t address;
  // The frame pointer's low half.
  uint32_t frame;
  uint32_t stack_size;
  uint32_t stack_hash;
  // As the frame holds it now, folded to 32 bits.
  uint32_t return_address;
  // A result, or a hash of the arguments.
  uint64_t value;
};
