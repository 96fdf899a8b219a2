#include "host/machines/qemu/code_plan.hpp"

#include "host/machines/qemu/code_protocol.h"
#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {

uint64_t WatchedCode::page_of(uint64_t at) const {
  return at / (is_firmware ? uint64_t{code_firmware_page_bytes} : uint64_t{code_page_bytes});
}

CodePlan::CodePlan(const WatchedCode& code, const std::map<uint64_t, std::string>& patches) {
  const uint64_t start = code.is_firmware ? code.address : code.offset;
  const uint64_t base = start / code_page_bytes * code_page_bytes;
  const uint64_t size =
      (start + code.size - base + code_page_bytes - 1) / code_page_bytes * code_page_bytes;
  // A file's pages are compared whole, with whatever lies around the code.
  std::string original =
      code.is_firmware ? std::string(start - base, '\0') + code.file.substr(code.offset, code.size)
                       : code.file.substr(base, size);
  original.resize(size);
  std::string wanted = original;
  std::vector<uint64_t> watched = patches.empty() ? code.watched : std::vector<uint64_t>{};
  for (const auto& [address, bytes] : patches) {
    if (address < code.address || address + bytes.size() > code.address + code.size)
      throw HostError("a mutant's patch lies outside its program; start the study anew");
    wanted.replace(address - code.address + start - base, bytes.size(), bytes);
    watched.push_back(address);
  }
  for (uint64_t& place : watched)
    place += start - code.address;
  watches_ = watched.size();
  const code_plan plan{base, size, watches_, code.is_firmware ? 1U : 0U};
  std::string content(reinterpret_cast<const char*>(&plan), sizeof plan);
  content.append(reinterpret_cast<const char*>(watched.data()), watches_ * sizeof(uint64_t));
  write_at(file_, 0, content.append(watches_, '0').append(original).append(wanted),
           "a mutant's scratch file");
}

Words CodePlan::qemu_arguments() const {
  return {"-plugin", QemuOptions("")
                         .set("file", library_folder() / "qemu/libbootfarm-code.so")
                         .set("plan", path_of(file_))
                         .text()};
}

std::string CodePlan::result() const {
  return read_at(file_, sizeof(code_plan) + watches_ * sizeof(uint64_t), watches_);
}

} // namespace bootfarm
