"""A network namespace with nothing in it but loopback, which is the only place where a real client may run."""

import functools
import os
import shutil
import socket
import subprocess


def is_isolated():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


@functools.cache
def isolating_prefix():
    """What to put before a command to isolate it, or None where this machine cannot."""
    ip = shutil.which("ip") or shutil.which("ip", path="/usr/sbin:/sbin")
    if not (ip and shutil.which("unshare")):
        return None
    prefix = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", '"$0" link set lo up && exec "$@"', ip]
    return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else None
