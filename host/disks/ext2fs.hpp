#pragma once

#include <ext2fs/ext2fs.h>

// Newer releases define this, which breaks std::clamp.
#undef clamp
