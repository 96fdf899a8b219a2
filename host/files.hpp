#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

struct evp_md_ctx_st;

namespace bootfarm {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Fd {
public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

private:
  int number_ = -1;
};

/// "WHAT: " and the text of `errno`.
std::string describe_errno(std::string_view what);

/// Neither end blocks. Throws HostError.
std::array<Fd, 2> make_socket_pair();

/// Throws InputError, since the user named the file.
Fd open_input(const fs::path& path);
std::string read_file(const fs::path& path, size_t limit);
/// As much of `size` bytes as there is.
std::string read_at(const Fd& file, uint64_t offset, size_t size);

/// What one read gives, valid until this thread's next. Empty if nothing is there yet, and none at
/// the end.
std::optional<std::string_view> read_some(const Fd& file);
/// Passes on a file's content as it arrives. "-" is standard input.
void read_pieces(const fs::path& path, const std::function<void(std::string_view)>& take);
/// The same in full pieces, and decompressed if it is compressed.
void read_decompressed(const fs::path& path, const std::function<void(std::string_view)>& take);

/// These throw HostError.
Fd open_output(const fs::path& path, int flags);
void write_at(const Fd& file, uint64_t offset, std::string_view bytes, const fs::path& name);
void make_durable(const Fd& file, const fs::path& name);
/// Readers see the old content or the new, also after a power cut.
void replace_file(const fs::path& path, std::string_view content);

class Sha256 {
public:
  Sha256();
  void add(std::string_view bytes);
  std::string hex();

private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

std::string sha256_of_text(std::string_view text);
std::string sha256_of_file(const fs::path& path);

/// A file under TMPDIR or /var/tmp that has no name, so that not even a kill leaves it behind.
Fd make_scratch_file();
/// The path by which another process opens a file of this one.
std::string path_of(const Fd& file);
/// Writes all of a compressed file, leaving holes for its zeros.
void unpack(const fs::path& packed, const Fd& to);

/// A fresh folder under TMPDIR or /var/tmp, removed with this object.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

private:
  fs::path path_;
};

} // namespace bootfarm
