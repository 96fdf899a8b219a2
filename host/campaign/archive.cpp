#include "host/campaign/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/campaign/console_codec.hpp"
#include "host/campaign/journal.hpp"
#include "host/campaign/manifest_file.hpp"
#include "host/campaign/migration.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

class Packer {
public:
  Packer(fs::path file, std::function<void()> check_for_stop)
      : name_(std::move(file)),
        draft_(fmt::format("{}.{}.partial", name_.string(), getpid())),
        check_for_stop_(std::move(check_for_stop)) {
    if (archive_write_set_format_filter_by_ext(writer_.get(), name_.c_str()) != ARCHIVE_OK ||
        name_.extension() == ".iso")
      throw InputError(
          fmt::format("-o {}: end the name in .tar.gz, .tar.xz, .tar or .zip", name_.string()));
    top_ = name_.stem().extension() == ".tar" ? name_.stem().stem() : name_.stem();
    file_ = open_output(draft_, O_CREAT | O_EXCL);
    open_mode_ = fs::status(draft_).permissions();
    fs::permissions(draft_, fs::perms::owner_read | fs::perms::owner_write);
    require(archive_write_open_fd(writer_.get(), file_.get()) == ARCHIVE_OK);
  }

  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  ~Packer() {
    std::error_code gone;
    fs::remove(draft_, gone);
  }

  void add_text(const fs::path& member, std::string_view text, fs::perms mode) {
    add(member, text.size(), mode,
        [&](uint64_t offset, size_t size) { return std::string(text.substr(offset, size)); });
  }

  /// As long as it is now, since a live campaign's files grow.
  void add_file(const fs::path& member, const fs::path& source) {
    const Fd input = open_input(source);
    add(member, fs::file_size(source), fs::status(source).permissions(),
        [&](uint64_t offset, size_t count) { return read_at(input, offset, count); });
  }

  void close(fs::perms mode) {
    add_text("SHA256SUMS", std::exchange(checksums_, {}), mode);
    require(archive_write_close(writer_.get()) == ARCHIVE_OK);
    fs::permissions(draft_, open_mode_);
    make_durable(file_, name_);
    require(renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, name_.c_str(), RENAME_NOREPLACE) == 0 ||
            (errno == EINVAL && rename(draft_.c_str(), name_.c_str()) == 0));
  }

private:
  void add(const fs::path& member, uint64_t size, fs::perms mode,
           const std::function<std::string(uint64_t, size_t)>& read) {
    // Whoever may not read a member may not read the archive.
    open_mode_ &= mode | fs::perms::owner_all;
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), (top_ / member).lexically_normal().c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | static_cast<mode_t>(mode & fs::perms::all));
    archive_entry_set_mtime(entry.get(), time(nullptr), 0);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    require(archive_write_header(writer_.get(), entry.get()) >= ARCHIVE_WARN);
    Sha256 hash;
    for (uint64_t offset = 0; offset < size; offset += limits::mib) {
      check_for_stop_();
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
  fs::path draft_;
  std::function<void()> check_for_stop_;
  fs::perms open_mode_{};
  fs::path top_;
  Fd file_;
  std::unique_ptr<archive, decltype(&archive_write_free)> writer_{archive_write_new(),
                                                                  archive_write_free};
  std::string checksums_;
};

void pack_campaign(Packer& packer, const CampaignFolder& folder, const fs::path& place) {
  // A manifest of format 1 may hold a password.
  packer.add_text(place / folder.manifest_file().filename(),
                  manifest_text(in_current_format(folder.manifest())),
                  fs::status(folder.manifest_file()).permissions());
  // The journal before the consoles, so that each of its entries has its console.
  for (const fs::path& file : {folder.journal_file(), folder.console_file()})
    packer.add_file(place / file.filename(), file);
  if (const fs::path plan = folder.path / "powercut.json"; fs::exists(plan))
    packer.add_file(place / plan.filename(), plan);
  for (const char* inner : {"inputs", "recording", "shrinking"})
    if (fs::is_directory(folder.path / inner))
      for (const auto& file : fs::recursive_directory_iterator(folder.path / inner))
        if (file.is_regular_file())
          packer.add_file(place / file.path().lexically_relative(folder.path), file);
  const fs::perms mode = fs::status(folder.console_file()).permissions();
  folder.read_runs([&](const RunRecord& record) {
    if (record.outcome.verdict == Verdict::error || record.console.size == 0)
      return;
    const fs::path log = place / "logs" / fmt::format("run-{}.log", record.run);
    try {
      packer.add_text(log, console_text(folder.console_file(), record.console), mode);
    } catch (const InputError& damage) {
      packer.add_text(log.string() + ".lost", damage.what(), mode);
    }
  });
}

} // namespace

void export_campaigns(const fs::path& source, const fs::path& file,
                      const std::map<std::string, std::string>& extras,
                      const std::function<void()>& check_for_stop) {
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(file.string() + " exists, and is never overwritten; choose another with -o");
  const auto folders = require_campaigns(source);
  const fs::perms mode = fs::status(folders.front().journal_file()).permissions();
  Packer packer(file, check_for_stop);
  for (const auto& [name, text] : extras)
    packer.add_text(name, text, mode);
  for (const char* own : {"mutation.json", "program"})
    if (fs::exists(source / "mutation.json"))
      packer.add_file(own, source / own);
  for (const CampaignFolder& folder : folders)
    pack_campaign(packer, folder,
                  folder.path == source ? "." : folder.path.lexically_relative(source));
  packer.close(mode);
}

} // namespace bootfarm
