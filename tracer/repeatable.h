// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "tracer.h"

void pin_start(void);
void pin_instruction(IRDirty* call);
void before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count);
void after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count, SysRes result);
