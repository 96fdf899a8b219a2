#include "parsers/qemu/write_log.hpp"

#include <stdexcept>

#include <boost/endian/conversion.hpp>

#include "models/limits.hpp"
#include "models/powercut/recording.hpp"

namespace bootfarm {
namespace nbd {

constexpr size_t request_bytes = 28;
constexpr uint32_t request_magic = 0x25609513;
constexpr uint16_t write = 1;
constexpr uint16_t disconnect = 2;
constexpr uint16_t flush = 3;
constexpr size_t longest_write = 32 * limits::mib;

const unsigned char* at(std::string_view bytes, size_t offset) {
  return reinterpret_cast<const unsigned char*>(bytes.data()) + offset;
}

} // namespace nbd

std::string WriteLog::greeting() {
  using namespace std::string_literals;
  // The handshake without options: a size of 2^56 bytes, with flushes and with zeros as a count.
  return "NBDMAGIC\0\0\x42\x02\x81\x86\x12\x53"s + "\x01\0\0\0\0\0\0\0"s + "\0\0\0\x45"s +
         std::string(124, '\0');
}

std::string WriteLog::feed(std::string_view bytes, const std::function<void(const Entry&)>& take) {
  using namespace boost::endian;
  std::string answers;
  std::string_view rest = unread_.append(bytes);
  while (rest.size() >= nbd::request_bytes) {
    const uint16_t type = load_big_u16(nbd::at(rest, 6));
    const size_t size = type == nbd::write ? load_big_u32(nbd::at(rest, 24)) : 0;
    if (load_big_u32(nbd::at(rest, 0)) != nbd::request_magic || type == 0 ||
        size > nbd::longest_write)
      throw std::runtime_error("QEMU's log of writes is not in the format that is known");
    if (rest.size() < nbd::request_bytes + size)
      break;
    // The log's first sector only counts its entries.
    if (const uint64_t offset = load_big_u64(nbd::at(rest, 16)); offset > 0 && size >= sector_bytes)
      read_entry(offset, rest.substr(nbd::request_bytes, size), take);
    // QEMU 7.2 logs no flush behind the first write of a guest that has turned the cache off, as
    // U-Boot does. It does pass that flush on to the log's own disk.
    if (type == nbd::flush)
      take({});
    if (type != nbd::disconnect)
      answers.append("\x67\x44\x66\x98").append(4, '\0').append(rest.substr(8, 8));
    rest.remove_prefix(nbd::request_bytes + size);
  }
  unread_.erase(0, unread_.size() - rest.size());
  return answers;
}

/// The format is that of Linux's dm-log-writes: a sector with the entry, and then its data.
void WriteLog::read_entry(uint64_t offset, std::string_view bytes,
                          const std::function<void(const Entry&)>& take) {
  using boost::endian::load_little_u64;
  constexpr uint64_t flush = 1;
  constexpr uint64_t discard = 4;
  const uint64_t end = offset + bytes.size();
  Entry entry;
  if (const auto rest = unfinished_.extract(offset)) {
    entry = rest.mapped();
  } else {
    const uint64_t flags = load_little_u64(nbd::at(bytes, 16));
    entry = {load_little_u64(nbd::at(bytes, 0)), load_little_u64(nbd::at(bytes, 8))};
    if ((flags & discard) != 0 || ((flags & flush) == 0 && entry.sectors == 0))
      return;
    bytes.remove_prefix(sector_bytes);
  }
  const uint64_t here = std::min<uint64_t>(bytes.size() / sector_bytes, entry.sectors);
  if (here > 0 && here < entry.sectors)
    unfinished_[end] = {entry.sector + here, entry.sectors - here};
  take({entry.sector, here > 0 ? here : entry.sectors, bytes.substr(0, here * sector_bytes)});
}

} // namespace bootfarm
