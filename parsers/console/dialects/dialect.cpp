#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

// Each has its definition in a file of this folder.
Dialect linux_dialect(), file_system_dialect(), systemd_dialect(), journal_dialect(),
    openrc_dialect(), procd_dialect(), busybox_dialect(), android_dialect(), initramfs_dialect(),
    u_boot_dialect(), barebox_dialect(), trusted_firmware_dialect(), op_tee_dialect(),
    opensbi_dialect(), edk2_dialect(), pc_firmware_dialect(), zephyr_dialect(), nuttx_dialect(),
    riot_dialect(), esp_idf_dialect(), freertos_dialect(), userland_dialect(), lava_dialect();

const std::vector<Dialect>& dialects() {
  static const std::vector all{
      linux_dialect(),     file_system_dialect(), systemd_dialect(), journal_dialect(),
      openrc_dialect(),    procd_dialect(),       busybox_dialect(), android_dialect(),
      initramfs_dialect(), u_boot_dialect(),      barebox_dialect(), trusted_firmware_dialect(),
      op_tee_dialect(),    opensbi_dialect(),     edk2_dialect(),    pc_firmware_dialect(),
      zephyr_dialect(),    nuttx_dialect(),       riot_dialect(),    esp_idf_dialect(),
      freertos_dialect(),  userland_dialect(),    lava_dialect()};
  return all;
}

std::optional<std::pair<MessagePrefix, PrefixFinder>> find_message_prefix(std::string_view line) {
  std::optional<std::pair<MessagePrefix, PrefixFinder>> first;
  for (const Dialect& dialect : dialects())
    if (const auto prefix =
            dialect.find_prefix != nullptr ? dialect.find_prefix(line, 0) : std::nullopt;
        prefix && (!first || prefix->span.begin < first->first.span.begin))
      first = {*prefix, dialect.find_prefix};
  return first;
}

} // namespace bootfarm
