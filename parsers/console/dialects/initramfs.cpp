#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect initramfs_dialect() {
  using enum FindingKind;
  return {
      .reports =
          {
              // Debian's initramfs-tools.
              {emergency, R"(ALERT! +\S+ does not exist\. +Dropping to a shell)",
               "emergency shell: the root device does not exist"},
              {emergency,
               R"(^(No init found)\. Try passing init= bootarg|^(The root filesystem on \S+ requires a manual fsck))",
               R"(emergency shell: \1\2)"},
              {emergency, R"(^\(initramfs\)(?: |$))", "emergency shell of the initramfs",
               aftermath},
              // dracut.
              {emergency,
               R"(^Dropping to debug shell|^Boot has failed\. To debug|dracut: Refusing to continue|^dracut:/#)",
               "emergency shell of dracut", aftermath},
              {emergency, R"(dracut: FATAL: (.+))", R"(emergency shell of dracut: \1)"},
              // mkinitcpio, Alpine's mkinitfs, and Yocto's initramfs-framework.
              {emergency,
               R"(dropped into an emergency shell|Bailing out, you are on your own|initramfs emergency recovery shell launched)",
               "emergency shell of the initramfs", seek_cause},
              {emergency,
               R"(^ERROR: (There's no '/dev' on rootfs|Initramfs failed to initialize the system))",
               R"(emergency stop of the initramfs: \1)"},
          },
      .causes = {{R"(^ERROR: (.+?)\.?$)", R"({}: \1)"}}};
}

} // namespace bootfarm
