#include <fmt/core.h>

#include "reports/temporal/report.hpp"

namespace bootfarm {

std::string hooks_header(const Specification& specification) {
  const unsigned hooks = specification.hooks() | specification.hooks_for(specification.exports);
  std::string text = "/* Made by `bootfarm monitor --header`. */\n\n#pragma once\n\n";
  for (size_t bit = 0; bit < hook::groups.size(); ++bit)
    text += fmt::format("#define BOOTFARM_{} {}\n", hook::groups.at(bit), hooks >> bit & 1U);
  for (auto [id, name] : specification.marks) {
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    text += fmt::format("#define BOOTFARM_MARK_{} {:#x}u\n", name, id);
  }
  return text;
}

} // namespace bootfarm
