#include "host/campaign/console_codec.hpp"

#include <endian.h>

#include <fmt/core.h>
#include <zstd.h>
#include <msgpack.hpp>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/run/masking.hpp"
#include "parsers/console/collected_lines.hpp"

namespace bootfarm {
namespace {

constexpr size_t block_limit = 256 * limits::kib;
// A block is closed by the read that takes it past its limit.
constexpr size_t largest_frame = 16 * limits::mib;
constexpr size_t skippable_header_bytes = 8;

/// Kind, nanoseconds since the item before, lag, exactness, size of the data, and the data of any
/// kind but bytes.
using IndexEntry = std::tuple<uint8_t, int64_t, int64_t, bool, uint64_t, std::string>;

std::string compress(std::string_view bytes) {
  static thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size()));
  return frame;
}

/// Takes one frame off the front of `bytes`.
std::string decompress(std::string_view& bytes) {
  const size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  const auto content_size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0 || content_size > largest_frame)
    throw std::runtime_error("a frame is cut short");
  std::string content(content_size, '\0');
  const size_t result = ZSTD_decompress(content.data(), content.size(), bytes.data(), size);
  if (ZSTD_isError(result) != 0)
    throw std::runtime_error(ZSTD_getErrorName(result));
  bytes.remove_prefix(size);
  return content;
}

Stream unpack_block(std::string_view& bytes) {
  bytes.remove_prefix(std::min(skippable_header_bytes, bytes.size()));
  const std::string index = decompress(bytes);
  const std::string text = decompress(bytes);
  const msgpack::unpack_limit limit(index.size(), 0, index.size(), 0, 0, 3);
  const auto handle = msgpack::unpack(index.data(), index.size(), nullptr, nullptr, limit);
  Stream block;
  size_t used = 0;
  Duration at{};
  for (auto& [kind, step, lag, exact, size, data] : handle->as<std::vector<IndexEntry>>()) {
    at += Duration(step);
    block.push_back({StreamItem::Kind{kind}, {at, Duration(lag), exact}, std::move(data)});
    if (block.back().kind == StreamItem::Kind::bytes)
      block.back().data = text.substr(std::exchange(used, used + size), size);
  }
  return block;
}

} // namespace

void ConsoleRecorder::add(const StreamItem& item) {
  block_.push_back(item);
  block_bytes_ += sizeof item + item.data.size();
  // A secret is masked only within one block.
  if (block_bytes_ >= block_limit && (secrets_ == nullptr || block_bytes_ >= 4 * block_limit ||
                                      !ends_inside_secret(block_, secrets_->all())))
    pack_block(false);
}

void ConsoleRecorder::pack_block(bool is_last) {
  if (secrets_ != nullptr)
    mask_secrets(block_, secrets_->all(), is_last);
  std::vector<IndexEntry> index;
  std::string text;
  Duration before{};
  for (const auto& [kind, stamp, data] : block_) {
    const bool is_text = kind == StreamItem::Kind::bytes;
    index.emplace_back(static_cast<uint8_t>(kind),
                       (stamp.at - std::exchange(before, stamp.at)).count(), stamp.lag.count(),
                       stamp.exact, data.size(), is_text ? "" : data);
    if (is_text)
      text += data;
  }
  msgpack::sbuffer buffer;
  msgpack::pack(buffer, index);
  const std::string times = compress({buffer.data(), buffer.size()});
  const std::array header{htole32(ZSTD_MAGIC_SKIPPABLE_START),
                          htole32(static_cast<uint32_t>(times.size()))};
  packed_.append(reinterpret_cast<const char*>(header.data()), skippable_header_bytes);
  packed_.append(times).append(compress(text));
  block_.clear();
  block_bytes_ = 0;
}

std::string ConsoleRecorder::finish() {
  if (!block_.empty())
    pack_block(true);
  return std::move(packed_);
}

std::pair<std::string, size_t> ConsoleRecorder::peek(size_t from) const {
  ConsoleRecorder open(secrets_);
  open.block_ = block_;
  return {packed_.substr(std::min(from, packed_.size())) + open.finish(), packed_.size()};
}

void unpack_console(std::string_view packed, const std::function<void(const Stream&)>& take) {
  while (!packed.empty())
    take(unpack_block(packed));
}

void read_console(const fs::path& file, ConsoleExtent extent,
                  const std::function<void(const Stream&)>& take) {
  const auto damaged = [&](std::string_view how) {
    return InputError(
        fmt::format("{} is damaged after byte {} ({}); the run's verdict is safe in the journal",
                    file.string(), extent.offset, how));
  };
  const Fd consoles = open_input(file);
  if (extent.size > fs::file_size(file) || extent.offset > fs::file_size(file) - extent.size)
    throw damaged("it is cut short");
  const std::string packed = read_at(consoles, extent.offset, extent.size);
  for (std::string_view rest = packed; !rest.empty();) {
    Stream block;
    try {
      block = unpack_block(rest);
    } catch (const std::exception& error) {
      throw damaged(error.what());
    }
    take(block);
  }
}

Stream console_stream(const fs::path& file, ConsoleExtent extent) {
  Stream stream;
  read_console(file, extent, [&](const Stream& block) {
    stream.insert(stream.end(), block.begin(), block.end());
  });
  return stream;
}

std::string console_text(const fs::path& file, ConsoleExtent extent) {
  std::string text;
  StreamSifter sifter;
  read_console(file, extent, [&](const Stream& block) {
    for (const StreamItem& item : block)
      text += sifter.sift(item);
  });
  return text;
}

} // namespace bootfarm
