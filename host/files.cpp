#include "host/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <archive.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <sys/socket.h>
#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

// As large as a pipe, so that one read takes all that was in it.
constexpr size_t piece_bytes = 64 * limits::kib;

Fd open_source(const fs::path& path) {
  return path == "-" ? Fd(dup(STDIN_FILENO)) : open_input(path);
}

} // namespace

void read_pieces(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const Fd file = open_source(path);
  std::string piece(piece_bytes, '\0');
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), piece.data(), piece.size()))) {
    if (count < 0)
      throw InputError(describe_errno("cannot read " + path.string()));
    take({piece.data(), static_cast<size_t>(count)});
  }
}

Fd::~Fd() {
  if (number_ >= 0)
    close(number_);
}

std::string describe_errno(std::string_view what) {
  return fmt::format("{}: {}", what, std::generic_category().message(errno));
}

std::array<Fd, 2> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0)
    throw HostError(describe_errno("cannot make a socket"));
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd open_input(const fs::path& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file)
    throw InputError(describe_errno("cannot open " + path.string()));
  return file;
}

std::string read_file(const fs::path& path, size_t limit) {
  const auto require_room = [&](uint64_t size) {
    if (size > limit)
      throw InputError(fmt::format("{} is larger than the limit of {} KiB; is it the right file?",
                                   path.string(), limit / limits::kib));
  };
  // A pipe has no size beforehand.
  if (std::error_code unreadable; fs::is_regular_file(path, unreadable))
    require_room(fs::file_size(path));
  std::string content;
  read_pieces(path, [&](std::string_view piece) { require_room(content.append(piece).size()); });
  return content;
}

std::string read_at(const Fd& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  const ssize_t count = pread(file.get(), bytes.data(), size, static_cast<off_t>(offset));
  if (count < 0)
    throw HostError(describe_errno("cannot read a file"));
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

std::optional<std::string_view> read_some(const Fd& file) {
  // On the heap, since thread-local storage comes out of the small stacks of the metrics server.
  static thread_local std::string buffer(piece_bytes, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()));
  if (count == 0 || (count < 0 && errno != EAGAIN))
    return std::nullopt;
  return std::string_view(buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
}

void read_decompressed(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const Fd file = open_source(path);
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                      archive_read_free);
  // Not all filters: some take a text that merely looks like theirs, and some start programs.
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
                             archive_read_support_format_raw, archive_read_support_format_empty})
    support(reader.get());
  archive_entry* entry = nullptr;
  la_ssize_t count = archive_read_open_fd(reader.get(), file.get(), piece_bytes);
  if (count == ARCHIVE_OK)
    count = archive_read_next_header(reader.get(), &entry);
  std::string piece(piece_bytes, '\0');
  if (count == ARCHIVE_OK)
    while ((count = archive_read_data(reader.get(), piece.data(), piece.size())) > 0)
      take({piece.data(), static_cast<size_t>(count)});
  if (count < 0) {
    const char* problem = archive_error_string(reader.get());
    throw InputError(fmt::format("cannot read {}: {}", path.string(),
                                 problem != nullptr ? problem : "it is damaged"));
  }
}

Fd open_output(const fs::path& path, int flags) {
  Fd file(open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0666));
  if (!file)
    throw HostError(describe_errno("cannot write " + path.string()));
  return file;
}

void write_at(const Fd& file, uint64_t offset, std::string_view bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0)
      throw HostError(describe_errno("cannot write " + name.string()));
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

void make_durable(const Fd& file, const fs::path& name) {
  if (fdatasync(file.get()) != 0 && errno != EINVAL)
    throw HostError(describe_errno("cannot write " + name.string()));
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path draft = path.string() + ".new";
  try {
    const Fd file = open_output(draft, O_CREAT | O_TRUNC);
    write_at(file, 0, content, path);
    make_durable(file, path);
    if (rename(draft.c_str(), path.c_str()) != 0)
      throw HostError(describe_errno("cannot write " + path.string()));
  } catch (const HostError&) {
    unlink(draft.c_str());
    throw;
  }
  make_durable(open_input(fs::absolute(path).parent_path()), path);
}

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

void Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::hex() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_text(std::string_view text) {
  Sha256 hash;
  hash.add(text);
  return hash.hex();
}

std::string sha256_of_file(const fs::path& path) {
  Sha256 hash;
  read_pieces(path, [&](std::string_view piece) { hash.add(piece); });
  return hash.hex();
}

namespace {

std::string scratch_pattern() {
  // Not /tmp, which is often in RAM: disk images come here.
  const char* base = secure_getenv("TMPDIR");
  return fs::absolute(fs::path(base != nullptr ? base : "/var/tmp") / "bootfarm-XXXXXX");
}

} // namespace

Fd make_scratch_file() {
  std::string name = scratch_pattern();
  Fd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file)
    throw HostError(describe_errno("cannot make " + name));
  unlink(name.c_str());
  return file;
}

std::string path_of(const Fd& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

void unpack(const fs::path& packed, const Fd& to) {
  const fs::path name = "an unpacked copy of " + packed.string();
  uint64_t size = 0;
  read_decompressed(packed, [&](std::string_view piece) {
    if (piece.find_first_not_of('\0') != std::string_view::npos)
      write_at(to, size, piece, name);
    size += piece.size();
  });
  if (ftruncate(to.get(), static_cast<off_t>(size)) != 0)
    throw HostError(describe_errno("cannot write " + name.string()));
}

ScratchFolder::ScratchFolder() {
  std::string name = scratch_pattern();
  if (mkdtemp(name.data()) == nullptr)
    throw HostError(describe_errno("cannot make " + name));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace bootfarm
