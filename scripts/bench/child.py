"""The program that the benchmark hosts. It answers each key at once; `f` prints a file first."""
import os, subprocess, sys, time, tty

directory = sys.argv[1]


def note(name, value):
    with open(f"{directory}/{name}.tmp", "w") as file:
        file.write(str(value))
    os.rename(file.name, f"{directory}/{name}")


tty.setraw(0)
note("host", os.getppid())
while (key := os.read(0, 1)) not in (b"", b"q"):
    if key == b"f":
        start = time.perf_counter()
        subprocess.run(["cat", f"{directory}/flood"])
        note("seconds", time.perf_counter() - start)
        os.write(1, b"\x1b[0m\r\nFLOODEND\r\n")
    else:
        os.write(1, b"\r" + key)
