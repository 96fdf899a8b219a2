// What serial servers send, and what guests write to their disks and collect.

#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "parsers/board/telnet.hpp"
#include "parsers/console/collected_lines.hpp"
#include "parsers/images/fat.hpp"
#include "parsers/qemu/write_log.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

/// What `read` makes of the input has to be the same whole and byte by byte.
template <class Reader, class Read>
void expect_any_cut_alike(std::string_view input, Reader reader, Read read) {
  Reader other = reader;
  std::array<std::string, 2> whole;
  std::array<std::string, 2> pieces;
  read(reader, input, whole);
  for (size_t i = 0; i < input.size(); ++i)
    read(other, input.substr(i, 1), pieces);
  expect(whole == pieces, "a stream reads the same however it is cut");
}

void take_telnet(std::string_view input) {
  expect_any_cut_alike(
      input, Telnet(115200),
      [](Telnet& telnet, std::string_view bytes, auto& out) { out[0] += telnet.decode(bytes); });
}

Inputs telnet_seeds() {
  using namespace std::string_literals;
  return {"lo\xff\xfb\x01gin\xff\xfd\x2c: \r\0\xff\xff\xff\xfa\x2c\x6b\xff\xff\xff\xf0\r\n"s};
}

void take_collected(std::string_view input) {
  expect_any_cut_alike(
      input, CollectedLines(), [](CollectedLines& lines, std::string_view bytes, auto& out) {
        out[0] +=
            lines.sift(bytes, [&](size_t /*file*/, std::string_view text) { out[1] += text; });
      });
}

Inputs collected_seeds() {
  return {"# cat\r\nbf00>one\r\nbf01>two\rthree\r\nbf\r\n# "};
}

void take_write_log(std::string_view input) try {
  expect_any_cut_alike(input, WriteLog(), [](WriteLog& log, std::string_view bytes, auto& out) {
    out[0] += log.feed(bytes, [&](const WriteLog::Entry& entry) {
      expect(entry.data.empty() || entry.data.size() == entry.sectors * 512, "a write is whole");
      out[1] += entry.data;
    });
  });
} catch (const std::runtime_error& refusal) {
  throw InputError(refusal.what());
}

Inputs write_log_seeds() {
  using namespace std::string_literals;
  // A request to write 1,024 bytes at 512, which hold an entry for one sector.
  std::string request = "\x25\x60\x95\x13\0\0\0\1handle..\0\0\0\0\0\0\2\0\0\0\4\0"s;
  return {request + "\7\0\0\0\0\0\0\0\1"s + std::string(503, '\0') + std::string(512, 'x')};
}

void take_fat(std::string_view input) {
  const FileMap map = map_fat([&](uint64_t offset, size_t size) {
    return std::string(input.substr(std::min<uint64_t>(offset, input.size()), size));
  });
  for (const auto& file : map.files)
    expect(file.first.starts_with('/') && valid_utf8(file.first) == file.first, "a path is text");
}

Inputs fat_seeds() {
  const fs::path image = scratch_file("seed.fat", std::string(48 * limits::kib, '\0'));
  const fs::path file = scratch_file("A longer name.txt", std::string(3000, 'x'));
  for (const Words& command : {Words{require_tool("mkfs.fat", "dosfstools"), "-s1", "-r16", image},
                               {require_tool("mmd", "mtools"), "-i", image, "::boot"},
                               {require_tool("mcopy", "mtools"), "-i", image, file, "::boot"}})
    expect(capture(command).succeeded, "the seed is made");
  return {read_file(image, limits::mib).substr(0, 8 * limits::kib)};
}

} // namespace

const Target telnet{take_telnet, telnet_seeds};
const Target collected{take_collected, collected_seeds};
const Target write_log{take_write_log, write_log_seeds};
const Target fat{take_fat, fat_seeds};

} // namespace bootfarm::fuzz
