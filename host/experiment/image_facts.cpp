#include "host/experiment/image_facts.hpp"

namespace bootfarm {

const Architecture* architecture_of_kernel(const fs::path& kernel) {
  std::string head;
  read_decompressed(kernel, [&](std::string_view piece) {
    if (head.empty())
      head = piece;
  });
  for (const Architecture& arch : architectures())
    for (const auto& [container, offset, bytes, width_offset, is_wide] : arch.magics)
      if (head.starts_with(container) && head.size() > offset &&
          head.compare(offset, bytes.size(), bytes) == 0 &&
          (width_offset == 0 ||
           (head.size() > width_offset && ((head[width_offset] & 1) != 0) == is_wide)))
        return &arch;
  return nullptr;
}

ImageFacts image_facts(const Experiment& experiment) {
  ImageFacts facts;
  for (const Input& input : experiment.inputs) {
    if (input.role == "kernel") {
      facts.kernel_arch = architecture_of_kernel(input.path);
      facts.kernel_bytes = fs::file_size(input.path);
    } else if (input.role == "initrd") {
      facts.initrd_bytes = fs::file_size(input.path);
    }
  }
  return facts;
}

} // namespace bootfarm
