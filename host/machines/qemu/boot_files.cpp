#include "host/machines/qemu/boot_files.hpp"

#include <boost/endian/conversion.hpp>

#include "models/errors.hpp"
#include "models/limits.hpp"

extern "C" {
#include <libfdt.h>
}

namespace bootfarm {
namespace {

/// An EFI "zboot" image is a program that unpacks the kernel, whose place its header gives.
Fd payload_of_zboot(const Fd& image, const std::string& header) {
  const auto field = [&](size_t offset) {
    return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(&header[offset]));
  };
  Fd payload = make_scratch_file();
  write_at(payload, 0, read_at(image, field(8), std::min<size_t>(field(12), limits::symbol_bytes)),
           "the kernel's payload");
  return payload;
}

} // namespace

void refuse_fit_image(const fs::path& kernel) {
  if (read_at(open_input(kernel), 0, 4) == "\xd0\x0d\xfe\xed")
    throw InputError(
        kernel.string() +
        " is a FIT image, which takes U-Boot to boot; put it on a disk and give U-Boot as "
        "target.bios, or take its kernel out with: dumpimage -T flat_dt -p 0 -o Image FILE");
}

std::optional<Fd> unpack_kernel(const fs::path& kernel, const Target& target) {
  const Fd image = open_input(kernel);
  const std::string head = read_at(image, 0, 64);
  if (target.is_generic() && target.bios.empty())
    refuse_fit_image(kernel);
  const bool is_zboot = head.size() == 64 && head.starts_with("MZ") && head.substr(4, 4) == "zimg";
  const bool is_packed = head.starts_with("\x28\xb5\x2f\xfd") ||
                         head.starts_with(
                             "\xfd"
                             "7zXZ") ||
                         head.starts_with("BZh") || head.starts_with("\x1f\x8b");
  if (head.starts_with("\x02\x21\x4c\x18") || head.starts_with("\x04\x22\x4d\x18") ||
      head.starts_with("\x89LZO"))
    throw InputError(kernel.string() +
                     " is packed with LZ4 or LZO, which QEMU cannot boot; unpack it");
  // Firmware that is given a zboot image runs it.
  if (!is_packed && !(is_zboot && target.bios.empty()))
    return std::nullopt;
  Fd plain = make_scratch_file();
  const Fd payload = is_zboot ? payload_of_zboot(image, head) : Fd();
  unpack(is_zboot ? fs::path(path_of(payload)) : kernel, plain);
  return plain;
}

std::string bootargs_in(const fs::path& device_tree) {
  const std::string tree = read_file(device_tree, 16 * limits::mib);
  int length = 0;
  const void* text =
      fdt_check_full(tree.data(), tree.size()) == 0
          ? fdt_getprop(tree.data(), fdt_path_offset(tree.data(), "/chosen"), "bootargs", &length)
          : nullptr;
  return text != nullptr && length > 0 ? std::string(static_cast<const char*>(text), length - 1)
                                       : "";
}

} // namespace bootfarm
