"""Usage: terminal.py TERM COLUMNS CHANGES PROGRAM [WORD...]

Runs a program on a terminal, as a serial line would. CHANGES is Python, which may redefine what
the line does to `keys` and to what is `shown`. The keys that arrive are kept in keys.log.
"""

import fcntl
import os
import pty
import select
import struct
import sys
import termios

term, columns, changes, *program = sys.argv[1:]
line = {"keys": lambda data: data, "shown": lambda data: data}
exec(changes, line)
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, int(columns), 0, 0))
    os.execvpe(program[0], program, {"PATH": "/usr/bin:/bin", "TERM": term, "LANG": "C.UTF-8",
                                     "HOME": os.getcwd(), "PS1": "root@box:~# "})
with open("keys.log", "wb", buffering=0) as log:
    while True:
        source = select.select([0, terminal], [], [])[0][0]
        try:
            data = os.read(source, 4096)
        except OSError:
            break
        if not data:
            break
        if source == 0:
            log.write(data := line["keys"](data))
            os.write(terminal, data)
        else:
            os.write(1, line["shown"](data))
