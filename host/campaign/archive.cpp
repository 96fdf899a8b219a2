#include "host/campaign/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/campaign/journal.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

class Packer {
public:
  explicit Packer(fs::path file) : name_(std::move(file)) {
    if (archive_write_set_format_filter_by_ext(writer_.get(), name_.c_str()) != ARCHIVE_OK ||
        name_.extension() == ".iso")
      throw InputError(
          fmt::format("-o {}: end the name in .tar.gz, .tar.xz, .tar or .zip", name_.string()));
    top_ = name_.stem().extension() == ".tar" ? name_.stem().stem() : name_.stem();
    file_ = open_output(name_, O_CREAT | O_EXCL);
    require(archive_write_open_fd(writer_.get(), file_.get()) == ARCHIVE_OK);
  }

  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  ~Packer() {
    if (std::error_code ignored; !closed_)
      fs::remove(name_, ignored);
  }

  void add_text(const fs::path& member, std::string_view text) {
    add(member, text.size(),
        [&](uint64_t offset, size_t size) { return std::string(text.substr(offset, size)); });
  }

  /// As long as it is now, since a live campaign's files grow.
  void add_file(const fs::path& member, const fs::path& source) {
    const Fd input = open_input(source);
    add(
        member, fs::file_size(source),
        [&](uint64_t offset, size_t count) { return read_at(input, offset, count); },
        (fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms::none);
  }

  void close() {
    add_text("SHA256SUMS", std::exchange(checksums_, {}));
    require(archive_write_close(writer_.get()) == ARCHIVE_OK);
    make_durable(file_, name_);
    closed_ = true;
  }

private:
  void add(const fs::path& member, uint64_t size,
           const std::function<std::string(uint64_t, size_t)>& read, bool is_program = false) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), (top_ / member).lexically_normal().c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | (is_program ? 0755 : 0644));
    archive_entry_set_mtime(entry.get(), time(nullptr), 0);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    require(archive_write_header(writer_.get(), entry.get()) >= ARCHIVE_WARN);
    Sha256 hash;
    for (uint64_t offset = 0; offset < size; offset += limits::mib) {
      const std::string piece = read(offset, std::min<uint64_t>(limits::mib, size - offset));
      hash.add(piece);
      require(archive_write_data(writer_.get(), piece.data(), piece.size()) >= 0);
    }
    checksums_ += fmt::format("{}  {}\n", hash.hex(), member.lexically_normal().string());
  }

  void require(bool success) const {
    if (!success)
      throw HostError(describe_errno("cannot write " + name_.string()));
  }

  fs::path name_;
  fs::path top_;
  Fd file_;
  std::unique_ptr<archive, decltype(&archive_write_free)> writer_{archive_write_new(),
                                                                  archive_write_free};
  std::string checksums_;
  bool closed_ = false;
};

void pack_campaign(Packer& packer, const CampaignFolder& folder, const fs::path& place) {
  // The journal before the consoles, so that each of its entries has its console.
  for (const fs::path& file :
       {folder.manifest_file(), folder.journal_file(), folder.console_file()})
    packer.add_file(place / file.filename(), file);
  if (fs::is_directory(folder.path / "inputs"))
    for (const auto& input : fs::recursive_directory_iterator(folder.path / "inputs"))
      if (input.is_regular_file())
        packer.add_file(place / input.path().lexically_relative(folder.path), input);
  read_journal(folder.journal_file(), folder.manifest(), [&](const JournalEntry& entry) {
    const auto* record = std::get_if<RunRecord>(&entry);
    if (record == nullptr || record->outcome.verdict == Verdict::error || record->console.size == 0)
      return;
    const fs::path log = place / "logs" / fmt::format("run-{}.log", record->run);
    try {
      packer.add_text(log, console_text(folder.console_file(), record->console));
    } catch (const InputError& damage) {
      packer.add_text(log.string() + ".lost", damage.what());
    }
  });
}

} // namespace

void export_campaigns(const fs::path& source, const fs::path& file,
                      const std::map<std::string, std::string>& extras) {
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(file.string() + " exists, and is never overwritten; choose another with -o");
  Packer packer(file);
  for (const auto& [name, text] : extras)
    packer.add_text(name, text);
  for (const CampaignFolder& folder : require_campaigns(source))
    pack_campaign(packer, folder,
                  folder.path == source ? "." : folder.path.lexically_relative(source));
  packer.close();
}

} // namespace bootfarm
