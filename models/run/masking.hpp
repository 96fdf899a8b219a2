#pragma once

#include "models/profile/secrets.hpp"
#include "models/run/stream.hpp"

namespace bootfarm {

/// Puts each secret's mask in its place, also where reads, a wrapped line, an escape or a kernel
/// message cut it in pieces. With `is_end`, the start of one that the end cut off is masked too.
void mask_secrets(Stream& stream, const std::vector<Secret>& secrets, bool is_end);
std::string masked(std::string text, const std::vector<Secret>& secrets);

/// Whether the next bytes could complete a secret.
bool ends_inside_secret(const Stream& stream, const std::vector<Secret>& secrets);

/// Puts back the lines that these stages type, so that markers see what they saw live. Gives them.
std::vector<Secret> unmask_secrets(Stream& stream, const std::vector<Stage>& stages);

} // namespace bootfarm
