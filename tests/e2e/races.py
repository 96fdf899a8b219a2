"""Roots whose start-up has a race that a plain boot all but never loses."""

import os
import subprocess

from harness import stage, table

START = """#!/bin/sh
mount -t proc proc /proc
[ -e /dev/ttyAMA0 ] || mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
hostname gateway
busybox ifconfig lo up
for service in syslog clock leds; do (sleep 0.1; echo "$service: started") & done
"""

# A plain boot says this too, so it makes no failure a margin.
HARMLESS = "echo 'watchdog: last boot timed out'\n"

# Each has the program that has to come first, its script, the start-up with the race, what mends
# that, and the one that has to come second.
RACES = {
    "mount": ("mount-data", "mount -o ro /dev/vda /mnt", "mount-data & sleep 0.5", "wait",
              "cat /mnt/etc/gateway-release"),
    "socket": ("broker", "busybox httpd -p 1883", "broker & sleep 0.5", "wait",
               "busybox nc 127.0.0.1 1883 </dev/null"),
    "folder": ("make-runtime-folders", "busybox mkdir /tmp/app", "make-runtime-folders & sleep 0.3",
               "wait", "echo $$ >/tmp/app/pid"),
    "clean-up": ("clean-tmp", "busybox rm -f /tmp/*.lock",
                 "clean-tmp & sleep 0.2", "wait",
                 "echo 1 >/tmp/app.lock; sleep 1; cat /tmp/app.lock"),
}


def overlaid_initrd(farm, busybox, files):
    """The BusyBox root with these scripts in it."""
    for path, text in files.items():
        farm.write(f"overlay/{path}", text).chmod(0o755)
        os.utime(farm.folder / "overlay" / path, (0, 0))
    overlay = subprocess.run("cpio --quiet --reproducible -o -H newc | gzip -n", shell=True,
                             cwd=farm.folder / "overlay",
                             input="\n".join(files).encode(), stdout=subprocess.PIPE).stdout
    (farm.folder / "initrd").write_bytes((busybox / "rootfs.cpio.gz").read_bytes() + overlay)
    return "initrd"


def racy_profile(farm, lab, busybox, name, mended=False):
    program, script, start, remedy, second = RACES[name]
    files = {f"bin/{program}": f"#!/bin/sh\n{script}\n",
             "bin/app": f"#!/bin/sh\n({second}) || echo 'app: FATAL, cannot start'\n",
             "etc/init.d/rcS":
             f"{START}{start}\n{remedy if mended else ''}\n{HARMLESS}app\necho 'rcS: done'\n"}
    return farm.write(f"{name}.toml",
                      table("[target]", arch="aarch64", kernel=lab,
                            initrd=overlaid_initrd(farm, busybox, files),
                            disk=busybox / "rootfs.ext2")
                      + stage("kernel", "Linux version", "20s") + stage("init", "rcS: done", "20s")
                      + stage("login", "gateway login: ", "10s")
                      + table("[console]", forbid=["app: FATAL"]))


def systemd_profile(farm, lab, root, mended=False):
    """A unit lacks its `After=provision.service`. The root is on virtio, beside a network card."""
    unit = "app" if mended else "racy-app"
    return farm.write("unit.toml",
                      table("[target]", arch="aarch64", kernel=lab, disk=root / "rootfs.ext4",
                            append=f"root=/dev/vda rw systemd.wants={unit}.service", network=True)
                      + stage("login", "gateway login: ", "60s"))
