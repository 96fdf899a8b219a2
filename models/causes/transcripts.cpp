#include "models/causes/transcripts.hpp"

#include "models/limits.hpp"

#include <algorithm>
#include <cctype>

namespace bootfarm {
namespace {

/// This runs on millions of lines, for which a signature's patterns are too slow.
std::string mask_numbers(std::string_view line) {
  const auto is_of_number = [](unsigned char c) { return std::isxdigit(c) != 0 || c == 'x'; };
  std::string masked;
  for (const auto* at = line.begin(); at != line.end();) {
    const auto* end = std::max(std::find_if_not(at, line.end(), is_of_number), at + 1);
    if (std::any_of(at, end, [](unsigned char c) { return std::isdigit(c) != 0; }))
      masked += 'N';
    else if (*at != ' ' || !masked.ends_with(' '))
      masked.append(at, end);
    at = end;
  }
  return masked;
}

} // namespace

uint32_t Transcripts::form_of(std::string_view text, bool is_masked) {
  if (const auto known = numbers_.find(text); known != numbers_.end())
    return known->second;
  const auto own = static_cast<uint32_t>(forms_.size());
  numbers_.emplace(forms_.emplace_back(Form{std::string(text), own, own}).text, own);
  if (!is_masked) {
    const uint32_t masked = form_of(mask_numbers(text), true);
    forms_[own].masked = masked;
    forms_[masked].example = std::min(forms_[masked].example, own);
  }
  return own;
}

Transcripts::Run Transcripts::number(const Words& lines) {
  Run run;
  for (size_t i = 0; i < std::min(lines.size(), limits::compared_lines); ++i)
    run.push_back(form_of(clip(trim(lines[i]), limits::signature_bytes), false));
  return run;
}

} // namespace bootfarm
