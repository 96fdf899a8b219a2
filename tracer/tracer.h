// SPDX-License-Identifier: GPL-2.0-or-later
// A Valgrind tool that records a program's run as states. It is a program of its own, since it is
// linked with Valgrind.

#pragma once

#include <pub_tool_basics.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_tooliface.h>

#include "../models/mechanism/state.h"

// What another architecture has to fill in: its registers, by their places in the guest's state.
#if defined(VGA_amd64)
#include <libvex_guest_amd64.h>
#define REGISTER(name) ((Int)offsetof(VexGuestAMD64State, guest_##name))
#define STACK_POINTER REGISTER(RSP)
#define FRAME_POINTER REGISTER(RBP)
#define RESULT REGISTER(RAX)
#define FLOAT_RESULT REGISTER(YMM0)
#define ARGUMENTS \
  {REGISTER(RDI), REGISTER(RSI), REGISTER(RDX), REGISTER(RCX), REGISTER(R8), REGISTER(R9)}
// A function may keep data this far beneath the stack pointer.
#define RED_ZONE 128
#else
#error "the tracer knows only x86-64"
#endif

// The core has these, and no header for tools. The second moves a descriptor out of the program's
// reach.
extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Int VG_(safe_fd)(Int file);
