#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "models/symbols.hpp"
#include "models/time.hpp"

namespace bootfarm {

// What QEMU's human monitor answers.

constexpr std::string_view registers_question = "info registers -a";
/// A line for each CPU, such as "CPU 0 was at cpu_do_idle+0x8". Empty for another answer.
std::string read_cpu_places(std::string_view answer, const Symbols& symbols);

/// From a machine's clock: a word of seconds, a double word of 100 ns, or a PC's time of day.
std::optional<Duration> read_machine_time(std::string_view answer);

/// The host's port that leads to this one of the guest's, by "info usernet". Throws HostError.
std::string read_forwarded_port(std::string_view table, uint16_t guest_port);

} // namespace bootfarm
