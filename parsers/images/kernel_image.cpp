#include "parsers/images/kernel_image.hpp"

namespace bootfarm {
namespace {

using namespace std::string_view_literals;

struct Mark {
  /// What the file starts with.
  std::string_view container;
  size_t offset;
  std::string_view bytes;
  Arch arch;
};

constexpr auto elf = "\177ELF"sv;
constexpr auto u_image = "\x27\x05\x19\x56"sv;

constexpr std::array marks{
    Mark{"", 0x38, "ARM\x64", Arch::aarch64},
    Mark{"", 0x38, "RSC\x05", Arch::rv64},
    Mark{"", 0x24, "\x18\x28\x6f\x01", Arch::armv7},
    Mark{"", 0x202, "HdrS", Arch::x86_64},
    Mark{elf, 18, "\xb7\0"sv, Arch::aarch64},
    Mark{elf, 18, "\xf3\0"sv, Arch::rv64},
    Mark{elf, 18, "\x28\0"sv, Arch::armv7},
    Mark{elf, 18, "\x3e\0"sv, Arch::x86_64},
    Mark{u_image, 29, "\x16", Arch::aarch64},
    Mark{u_image, 29, "\x1a", Arch::rv64},
    Mark{u_image, 29, "\x02", Arch::armv7},
    // A compressed EFI kernel has its PE header here.
    Mark{"MZ", 0x40, "PE\0\0\x64\xaa"sv, Arch::aarch64},
    Mark{"MZ", 0x40, "PE\0\0\x64\x50"sv, Arch::rv64},
};

} // namespace

std::optional<Arch> kernel_architecture(std::string_view head) {
  for (const Mark& mark : marks)
    if (head.starts_with(mark.container) && head.size() > mark.offset &&
        head.substr(mark.offset).starts_with(mark.bytes))
      return mark.arch;
  return std::nullopt;
}

} // namespace bootfarm
