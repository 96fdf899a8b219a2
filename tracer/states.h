// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "tracer.h"

/// Adds the calls that record states to a block of code.
IRSB* record_states(IRSB* block, const VexGuestExtents* extents);
/// Completes the latest return, once it is known what the caller reads.
void settle_result(void);
