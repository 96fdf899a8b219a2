// SPDX-License-Identifier: GPL-2.0-or-later
// A state for each jump in the program's own code, and for each call and return with an end there.

#include "states.h"

#include <pub_tool_libcassert.h>
#include <pub_tool_mallocfree.h>
#include "records.h"
#include "repeatable.h"

// NOLINTBEGIN(performance-no-int-to-ptr): it reads the program's stack.

enum {
  // A larger frame has this much hashed at each end. Its middle is a buffer.
  hashed_words = 64,
  deepest = 1 << 19,
  largest_frame = 8 << 20,
  float_width = 0x80,
};

/// What stale bytes are replaced by. It is not zero, which would hide a missing initialisation.
static const ULong poison = 0xa5a5a5a5a5a5a5a5;
static const Int argument_registers[] = ARGUMENTS;

/// Where each open call has its return address.
static Addr open_calls[deepest];
static UInt depth;
/// Beneath this the stack still holds what earlier calls left.
static Addr clean_from;
/// For each address at which a block starts: how it reads a result before it writes one.
static UChar* result_widths;

/// A return whose caller has not been seen yet.
static struct {
  Bool is_pending;
  struct trace_state before, after;
  Addr to;
  ULong float_value;
} last_return;

static ULong read_register(const void* guest, Int place) {
  return *(const ULong*)((const UChar*)guest + place);
}

static ULong mix(ULong hash, ULong word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

/// Each word is mixed by itself with its place, so that the products do not wait for each other.
static ULong hash_words(const ULong* word, const ULong* end, ULong place) {
  ULong sum = 0;
  for (; word < end; ++word) {
    const unsigned __int128 product =
        (unsigned __int128)(*word ^ (place += 0x9e3779b97f4a7c15)) * 0xbf58476d1ce4e5b9;
    sum += (ULong)product ^ (ULong)(product >> 64);
  }
  return sum;
}

static UInt fold(ULong word) {
  return (UInt)(word ^ word >> 32);
}

/// A signal handler starts beneath a frame of the kernel's, which `in_use` keeps from harm.
static void clean_stack(Addr pointer, Addr in_use) {
  const Addr lowest = pointer - RED_ZONE;
  clean_from = in_use < clean_from ? in_use : clean_from;
  if (clean_from - lowest <= largest_frame)
    for (ULong* word = (ULong*)clean_from; (Addr)--word >= lowest;)
      *word = poison;
  clean_from = lowest;
}

/// The frame of the innermost call that is open at `pointer`; a longjmp may have closed some. It
/// reaches down to `base`, and may have data from `lowest`.
static void describe_frame(struct trace_state* state, Addr pointer, Addr base, Addr lowest) {
  while (depth > 0 && open_calls[depth - 1] < pointer)
    --depth;
  if (depth == 0 || open_calls[depth - 1] - lowest > largest_frame)
    return;
  const ULong* top = (const ULong*)open_calls[depth - 1];
  const ULong* bottom = (const ULong*)lowest;
  state->return_address = fold(*top);
  state->stack_size = (UInt)((Addr)top - base);
  state->stack_hash =
      fold(top - bottom <= 2 * hashed_words ? hash_words(bottom, top, 0)
                                            : hash_words(bottom, bottom + hashed_words, 0) +
                                                  hash_words(top - hashed_words, top, 1));
}

static UInt address_in_file(Addr address) {
  return is_traced(address) ? (UInt)(address - load_bias) : 0;
}

void settle_result(void) {
  if (!last_return.is_pending)
    return;
  last_return.is_pending = False;
  struct trace_state* before = add_record(trace_brets);
  *before = last_return.before;
  // A library calls main, and comparisons, for an int.
  before->width = is_traced(last_return.to) ? result_widths[last_return.to - text_start] : 4;
  if ((before->width & float_width) != 0)
    before->value = last_return.float_value;
  before->width &= ~float_width;
  if (before->width < 8)
    before->value &= (1ULL << 8 * before->width) - 1;
  *add_record(trace_arets) = last_return.after;
}

static struct trace_state* add_state(enum trace_kind kind, Addr address, const void* guest) {
  if (last_return.is_pending)
    settle_result();
  struct trace_state* state = add_record(kind);
  state->address = address_in_file(address);
  state->frame = (UInt)read_register(guest, FRAME_POINTER);
  return state;
}

static void on_jump(const void* guest, Addr address, UWord kind, UWord taken) {
  struct trace_state* state = add_state(kind, address, guest);
  const Addr pointer = read_register(guest, STACK_POINTER);
  state->condition = (UChar)taken;
  describe_frame(state, pointer, pointer, pointer - RED_ZONE);
}

/// The frame is still the caller's. `arguments` counts the registers that were set for the call.
static void on_call(const void* guest, Addr address, Addr to, UWord arguments) {
  if (!is_traced(address) && !is_traced(to))
    return;
  struct trace_state* state = add_state(trace_cls, address, guest);
  const Addr pointer = read_register(guest, STACK_POINTER);
  if (is_traced(address))
    describe_frame(state, pointer + 8, pointer + 8, pointer + 8);
  state->width = (UChar)arguments;
  for (UWord i = 0; i < arguments; ++i)
    state->value = mix(state->value + 1, read_register(guest, argument_registers[i]));
  while (depth > 0 && open_calls[depth - 1] <= pointer)
    --depth;
  if (depth < deepest)
    open_calls[depth++] = pointer;
  clean_from = pointer;
  clean_stack(pointer, pointer);
}

/// The callee's frame is still in memory, beneath the stack pointer.
static void on_return(const void* guest, Addr address, Addr to) {
  if (!is_traced(address) && !is_traced(to))
    return;
  settle_result();
  const Addr pointer = read_register(guest, STACK_POINTER);
  last_return.before = (struct trace_state){.kind = trace_brets,
                                            .address = address_in_file(address),
                                            .value = read_register(guest, RESULT)};
  if (is_traced(address))
    describe_frame(&last_return.before, pointer - 8, clean_from + RED_ZONE, clean_from);
  last_return.before.return_address = fold(to);
  last_return.float_value = read_register(guest, FLOAT_RESULT);
  last_return.to = to;
  last_return.is_pending = True;
  last_return.after = (struct trace_state){.kind = trace_arets,
                                           .address = address_in_file(to),
                                           .frame = (UInt)read_register(guest, FRAME_POINTER)};
  clean_from = pointer;
  clean_stack(pointer, pointer);
  if (is_traced(to))
    describe_frame(&last_return.after, pointer, pointer, pointer - RED_ZONE);
}

static void on_time_out(void) {
  stop_program(trace_out_of_time);
}

// The rest runs once for each block of code, and writes calls to the above into it.

static IRExpr* bind(IRSB* block, IRType type, IRExpr* expression) {
  const IRTemp temporary = newIRTemp(block->tyenv, type);
  addStmtToIRSB(block, IRStmt_WrTmp(temporary, expression));
  return IRExpr_RdTmp(temporary);
}

static IRExpr* load(IRSB* block, const void* variable) {
  return bind(block, Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, mkIRExpr_HWord((HWord)variable)));
}

static void call(IRSB* block, void* function, IRExpr** arguments, IRExpr* guard) {
  IRDirty* dirty = unsafeIRDirty_0_N(0, "bootfarm", function, arguments);
  if (guard != NULL)
    dirty->guard = guard;
  if (arguments[0] != NULL && arguments[0]->tag == Iex_GSPTR) {
    dirty->nFxState = 1;
    dirty->fxState[0].fx = Ifx_Read;
    dirty->fxState[0].offset = RESULT;
    dirty->fxState[0].size = FLOAT_RESULT + 8 - RESULT;
    dirty->fxState[0].nRepeats = dirty->fxState[0].repeatLen = 0;
  }
  addStmtToIRSB(block, IRStmt_Dirty(dirty));
}

/// Time is counted in blocks, so that the host's load cannot cause a timeout.
static void count_block(IRSB* block) {
  IRExpr* count =
      bind(block, Ity_I64, IRExpr_Binop(Iop_Add64, load(block, &blocks_run), mkIRExpr_HWord(1)));
  addStmtToIRSB(block, IRStmt_Store(Iend_LE, mkIRExpr_HWord((HWord)&blocks_run), count));
  call(block, on_time_out, mkIRExprVec_0(),
       bind(block, Ity_I1, IRExpr_Binop(Iop_CmpLT64U, mkIRExpr_HWord(most_blocks), count)));
}

static void watch_stack(IRSB* block, IRExpr* pointer, IRExpr* in_use) {
  IRExpr* lowest = bind(block, Ity_I64, IRExpr_Binop(Iop_Sub64, pointer, mkIRExpr_HWord(RED_ZONE)));
  call(block, clean_stack, mkIRExprVec_2(pointer, in_use),
       bind(block, Ity_I1, IRExpr_Binop(Iop_CmpLT64U, lowest, load(block, &clean_from))));
}

/// With no source to say whether a function has a result, its caller's code does.
static UChar result_width(const IRSB* block) {
  IRTemp whole = IRTemp_INVALID;
  for (Int i = 0; i < block->stmts_used; ++i) {
    const IRStmt* statement = block->stmts[i];
    const IRExpr* value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
    // Part of a register is read by way of all of it.
    if (whole != IRTemp_INVALID)
      return value != NULL && value->tag == Iex_Unop && value->Iex.Unop.op == Iop_64to32 &&
                     value->Iex.Unop.arg->tag == Iex_RdTmp &&
                     value->Iex.Unop.arg->Iex.RdTmp.tmp == whole
                 ? 4
                 : 8;
    if (statement->tag == Ist_Put && statement->Ist.Put.offset == RESULT)
      break;
    if (value == NULL || value->tag != Iex_Get)
      continue;
    const Int size = sizeofIRType(value->Iex.Get.ty);
    if (value->Iex.Get.offset == FLOAT_RESULT)
      return float_width | (size < 8 ? size : 8);
    if (value->Iex.Get.offset == RESULT && size < 8)
      return size;
    if (value->Iex.Get.offset == RESULT)
      whole = statement->Ist.WrTmp.tmp;
  }
  return whole != IRTemp_INVALID ? 8 : 0;
}

static UWord arguments_set(const IRSB* block) {
  UWord count = 0;
  for (Int i = 0; i < block->stmts_used && count < sizeof argument_registers / sizeof(Int); ++i) {
    if (block->stmts[i]->tag == Ist_Put &&
        block->stmts[i]->Ist.Put.offset == argument_registers[count]) {
      ++count;
      i = -1;
    }
  }
  return count;
}

/// Repeated string instructions and blocks that are merely too long end like jumps too.
static Int kind_of_jump(Addr address) {
  const UChar* code = (const UChar*)address;
  while (*code == 0x2e || *code == 0x3e || *code == 0x67 || *code == 0xf2 || (*code & 0xf0) == 0x40)
    ++code;
  if ((*code & 0xf0) == 0x70 || (*code & 0xfc) == 0xe0 ||
      (*code == 0x0f && (code[1] & 0xf0) == 0x80))
    return trace_cjs;
  return *code == 0xe9 || *code == 0xeb || (*code == 0xff && (code[1] & 0x30) == 0x20) ? trace_ujs
                                                                                       : -1;
}

static void note_code(const IRSB* block, Addr start, UInt size) {
  if (result_widths == NULL)
    result_widths = VG_(calloc)("bootfarm.results", text_end - text_start, 1);
  result_widths[start - text_start] = result_width(block);
  *add_record(trace_code) = (struct trace_state){
      .kind = trace_code, .address = address_in_file(start), .stack_size = size};
}

static void record_jump(IRSB* block, Addr address, Int kind, IRExpr* taken) {
  call(block, on_jump,
       mkIRExprVec_4(IRExpr_GSPTR(), mkIRExpr_HWord(address), mkIRExpr_HWord(kind), taken), NULL);
}

IRSB* record_states(IRSB* block, const VexGuestExtents* extents) {
  const Bool traced = is_traced(extents->base[0]);
  if (traced)
    note_code(block, extents->base[0], extents->len[0]);
  IRSB* out = deepCopyIRSBExceptStmts(block);
  IRExpr* in_use =
      bind(out, Ity_I64,
           IRExpr_Binop(Iop_Sub64, bind(out, Ity_I64, IRExpr_Get(STACK_POINTER, Ity_I64)),
                        mkIRExpr_HWord(RED_ZONE)));
  Addr address = 0;
  Addr following = 0;
  Bool has_branched = False;
  for (Int i = 0; i < block->stmts_used; ++i) {
    IRStmt* statement = block->stmts[i];
    if (statement->tag == Ist_Dirty)
      pin_instruction(statement->Ist.Dirty.details);
    if (traced && statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring &&
        kind_of_jump(address) == trace_cjs) {
      // Valgrind may have turned the condition round.
      IRExpr* exits = bind(out, Ity_I64, IRExpr_Unop(Iop_1Uto64, statement->Ist.Exit.guard));
      const Bool is_turned = statement->Ist.Exit.dst->Ico.U64 == following;
      record_jump(out, address, trace_cjs,
                  bind(out, Ity_I64, IRExpr_Binop(Iop_Xor64, exits, mkIRExpr_HWord(is_turned))));
      has_branched = True;
    }
    addStmtToIRSB(out, statement);
    if (statement->tag == Ist_IMark) {
      if (address == 0)
        count_block(out);
      address = statement->Ist.IMark.addr;
      following = address + statement->Ist.IMark.len;
    } else if (traced && statement->tag == Ist_Put && statement->Ist.Put.offset == STACK_POINTER) {
      watch_stack(out, statement->Ist.Put.data, in_use);
    }
  }
  const Bool goes_on =
      block->next->tag == Iex_Const && block->next->Iex.Const.con->Ico.U64 == following;
  const Bool stays_outside = !traced && block->next->tag == Iex_Const;
  if (block->jumpkind == Ijk_Call && !stays_outside)
    call(out, on_call,
         mkIRExprVec_4(IRExpr_GSPTR(), mkIRExpr_HWord(address), block->next,
                       mkIRExpr_HWord(arguments_set(block))),
         NULL);
  else if (block->jumpkind == Ijk_Ret)
    call(out, on_return, mkIRExprVec_3(IRExpr_GSPTR(), mkIRExpr_HWord(address), block->next), NULL);
  // A condition that is always the same leaves no exit.
  else if (traced && !has_branched && block->jumpkind == Ijk_Boring && kind_of_jump(address) >= 0)
    record_jump(out, address, kind_of_jump(address),
                mkIRExpr_HWord(kind_of_jump(address) == trace_ujs || !goes_on));
  return out;
}

// NOLINTEND(performance-no-int-to-ptr)
