#pragma once

#include "host/files.hpp"
#include "models/campaign/record.hpp"
#include "models/run/stream.hpp"
#include "parsers/console/secret_list.hpp"

namespace bootfarm {

/// Packs a run's stream into blocks. Each is a skippable zstd frame with the times, then an
/// ordinary one with the console's bytes, so that `zstd -d` gives the plain text.
class ConsoleRecorder {
public:
  /// What `secrets` holds by the time that a block is packed is masked in it.
  explicit ConsoleRecorder(const SecretList* secrets = nullptr) : secrets_(secrets) {}

  void add(const StreamItem& item);
  std::string finish();
  /// What has come so far, from this offset of its finished blocks on. The second is the offset
  /// behind those.
  std::pair<std::string, size_t> peek(size_t from) const;

private:
  void pack_block(bool is_last);

  const SecretList* secrets_;
  Stream block_;
  size_t block_bytes_ = 0;
  std::string packed_;
};

/// Passes on a stored stream, a block at a time. Throws InputError if it is damaged.
void read_console(const fs::path& file, ConsoleExtent extent,
                  const std::function<void(const Stream&)>& take);

/// The same for blocks that are at hand. Throws std::exception.
void unpack_console(std::string_view packed, const std::function<void(const Stream&)>& take);

/// All of it at once.
Stream console_stream(const fs::path& file, ConsoleExtent extent);
/// Its bytes alone, without what was collected.
std::string console_text(const fs::path& file, ConsoleExtent extent);

} // namespace bootfarm
