"""Boards for the tests: a real QEMU guest behind a pty or ser2net, with hooks that switch it."""

import subprocess

from harness import free_port, stage, table, wait_until

# Its arguments are a board's name and a word. The guest is whatever was last flashed.
RELAY = r"""#!/bin/sh
echo "$2" >>"$1.switched"
case $2 in
on) setsid sh "$1.guest" </dev/null >/dev/null 2>&1 &
    echo $! >"$1.pid" ;;
off) [ ! -e "$1.pid" ] || kill -KILL "$(cat "$1.pid")"
    rm -f "$1.pid" ;;
flash) cp "$3" "$1.image" ;;
esac
"""

REFERENCE_STAGES = (stage("kernel", r"Linux version \d", "60s")
                    + stage("ready", "bootfarm-init: ready", "60s"))


class Stand:
    def __init__(self, farm):
        self.farm = farm
        self.folder = farm.folder
        self.helpers = {}
        farm.write("relay", RELAY).chmod(0o755)

    def plug(self, name):
        """A null modem, which stands for the cable. The farm's end is NAME.port."""
        ends = [f"pty,link={name}.{end},raw,echo=0" for end in ("port", "uart")]
        self.helpers[name] = subprocess.Popen(["socat", *ends], cwd=self.folder)
        wait_until((self.folder / f"{name}.uart").exists)

    def unplug(self, name):
        helper = self.helpers.pop(name)
        helper.terminate()
        helper.wait()

    def serve(self, name, link):
        """Puts ser2net on a board's port, and gives its address."""
        port = free_port()
        accepter = {"tcp": "", "telnet": "telnet,", "rfc2217": "telnet(rfc2217),"}[link]
        self.farm.write(f"{name}.yaml",
                        f"connection: &{name}\n  accepter: {accepter}tcp,127.0.0.1,{port}\n"
                        f"  connector: serialdev(nouucplock),{self.folder}/{name}.port,"
                        "115200n81,local\n")
        self.helpers[name + ".server"] = subprocess.Popen(
            ["/usr/sbin/ser2net", "-n", "-c", f"{name}.yaml"], cwd=self.folder)
        return f"{link}://127.0.0.1:{port}"

    def board(self, name, guest, link="pty", **keys):
        """The profile's table for a board that runs the shell line `guest` while it has power."""
        self.farm.write(f"{name}.guest", guest + "\n")
        if "serial" not in keys:
            self.plug(name)
            keys["serial"] = f"{name}.port" if link == "pty" else self.serve(name, link)
        hooks = {"power_on": ["./relay", name, "on"], "power_off": ["./relay", name, "off"]}
        return table("[[target.board]]", name=name, **{"off_time": "0s", **hooks, **keys})

    def reference(self, name, initrd=None):
        """The line that boots the rv64 reference guest on a board's cable."""
        guest = self.farm.one("guest", "path", "rv64")
        serial = f"-chardev serial,id=uart,path={name}.uart -serial chardev:uart"
        return (f"exec qemu-system-riscv64 -M virt -m 128M -nodefaults -display none {serial} "
                f"-kernel {guest['kernel']} -initrd {initrd or guest['initrd']} "
                "-append 'console=ttyS0 sysrq_always_enabled'")

    def scripted(self, name, script):
        """The line of a board that is a shell script."""
        self.farm.write(f"{name}.sh", script + "\nexec sleep 600\n")
        return f"exec sh {name}.sh <>{name}.uart >&0"

    def switched(self, name):
        log = self.folder / f"{name}.switched"
        return log.read_text().split() if log.exists() else []

    def is_on(self, name):
        return (self.folder / f"{name}.pid").exists()

    def close(self):
        for name in list(self.helpers):
            self.unplug(name)
        for pid in self.folder.glob("*.pid"):
            subprocess.run(["./relay", pid.stem, "off"], cwd=self.folder)
