#include "parsers/signature.hpp"

#include <array>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

std::string normalise(std::string_view message) {
  struct Rewrite {
    Pattern pattern;
    std::string_view with;
  };
  static const std::array rewrites{
      Rewrite{
          Pattern(R"(\+0x[0-9a-f]+/0x[0-9a-f]+(?:\(\))?|\.(?:constprop|isra|part|cold)(?:\.\d+)?)"),
          ""},
      // It tells how init died, so it is kept from the rules below.
      Rewrite{Pattern(R"(exitcode=0x0*([0-9a-f]+))"), R"(exitcode_0x\1)"},
      Rewrite{
          Pattern(
              R"((?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b)"),
          "ID"},
      Rewrite{Pattern(R"((?i)\b0x[0-9a-f]+\b|\b[0-9a-f]{8,}\b)"), "ADDR"},
      Rewrite{Pattern(R"((?i)\b(?:(cpu|pid)#?|u)?\d+(?:\.\d+)*([mun]?s|min|[kmg]i?b?|h)?\b)"),
              R"(\1N\2)"},
      Rewrite{Pattern("exitcode_0x"), "exitcode=0x"},
      Rewrite{Pattern(R"(\s+)"), " "},
  };
  std::string text(clip(message, 2 * limits::signature_bytes));
  for (const auto& [pattern, with] : rewrites)
    text = pattern.replace(std::move(text), with);
  return std::string(clip(trim(text), limits::signature_bytes));
}

} // namespace bootfarm
