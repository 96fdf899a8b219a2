#pragma once

#include "models/text.hpp"

namespace bootfarm {

/// Turns each writable -blockdev into a -drive of the same name, since only a drive can be given an
/// overlay. Throws InputError for one that is more than a file and its format.
Words without_writable_block_devices(const Words& args);

} // namespace bootfarm
