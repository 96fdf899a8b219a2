#include "models/limits.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// EDK II, the usual UEFI firmware.
Dialect edk2_dialect() {
  using enum FindingKind;
  return {
      .signs = {{Sign::loader_banner, R"(^(UEFI firmware \(version .*))"}},
      .reports =
          {
              {fatal, R"(^(ASSERT_(?:EFI|RETURN)_ERROR \(Status = .*\)))", R"(\1)", seek_detail},
              {fatal,
               R"(^(?:DXE_)?ASSERT!?:? (?:\[\w+\] )?(?:\S*[/\\])?([^\s/\\]+) ?\(\d+\): (.*))",
               R"(ASSERT in \1: \2)", may_continue | keep_numbers},
              {fatal, R"(!!!! (\w+ Exception Type) - 0*(\w+)(\([^)]*\))?)", R"(\1 \2\3)",
               seek_detail | keep_numbers},
              {fatal, R"(^((?:Synchronous|SError|IRQ|FIQ) Exception) at 0x)", R"(\1)",
               seek_detail | may_continue},
              {fatal, R"(^([\w ]+ Exception) PC at 0x)", R"(\1)", seek_detail},
              {fatal, R"(BdsDxe: (No bootable option or device was found))", R"(\1)"},
          },
      .details =
          {
              {R"((?:Find (?:PE )?image|^PC 0x|^\[ 0\]).*[ /\\](\w+)\.(?:dll|pdb|efi))",
               R"({} in \1)", keep_numbers},
              {R"(^ASSERT \[(\w+)\] (?:\S*[/\\])?([^\s/\\]+)\(\d+\): !\(?(?:EFI_ERROR|RETURN_ERROR|\(\())",
               R"({} in \1, \2)", last_detail},
          },
      // A dump of the registers and the stack comes before the closing assertion.
      .detail_lines = 120,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(^ASSERT \[)"};
}

} // namespace bootfarm
