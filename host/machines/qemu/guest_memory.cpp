#include "host/machines/qemu/guest_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "models/errors.hpp"

namespace bootfarm {

Fd make_memory_file() {
  Fd file(memfd_create("bootfarm-checkpoint", MFD_CLOEXEC));
  if (!file)
    throw HostError(describe_errno("cannot make a file for the checkpoint"));
  return file;
}

bool GuestMemory::find_mailbox() {
  constexpr off_t page = 4096;
  std::string text = MAILBOX_TEXT;
  std::ranges::transform(text, text.begin(),
                         [](char c) { return static_cast<char>(std::toupper(c)); });
  for (off_t at = 0; !place_ && (at = lseek(file_->get(), at, SEEK_DATA)) >= 0; at += page)
    if (read_at(*file_, at, text.size()) == text)
      place_ = at;
  return has_mailbox();
}

Mailbox GuestMemory::read() const {
  Mailbox mailbox{};
  read_at(*file_, mailbox_place(), sizeof mailbox)
      .copy(reinterpret_cast<char*>(&mailbox), sizeof mailbox);
  return mailbox;
}

void GuestMemory::raise(size_t field) const {
  write_at(*file_, mailbox_place() + field, "\1", "the guest's memory");
}

} // namespace bootfarm
