#pragma once

#include <stdbool.h>

/// Each check does real work and says whether the kernel answered as it should.

bool check_proc(void);
bool check_sys(void);
bool check_tmpfs(void);
bool check_fork(void);
bool check_exec(void);
bool check_pipe(void);
bool check_signal(void);
bool check_timer(void);
