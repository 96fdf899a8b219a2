#pragma once

#include <string>
#include <vector>
#include "host/files.hpp"
#include "models/profile/profile.hpp"

namespace bootfarm {

bool has_virtio_disk(const Target& target);
/// Whether it has a virtio disk or a network card, which the library has to serve.
bool has_virtio(const Target& target);

/// The guest clock that this QEMU can keep for the profile: the exact one, or the polled one.
/// Throws InputError for whatever would let the guest's time run while it waits for the host.
RunClock choose_guest_clock(const Profile& profile, const fs::path& qemu);

/// What loads the clock library into QEMU. `mode` is "on", "eager" or "probe".
std::vector<std::string> clock_environment(std::string_view mode);

} // namespace bootfarm
