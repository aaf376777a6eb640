"""Has hashcat find the three letters behind a checksum."""

import hashlib
import subprocess
import sys

WORD = "abc"

checksum = hashlib.md5(WORD.encode()).hexdigest()
found = subprocess.check_output([
    "hashcat", "--hash-type", "0", "--attack-mode", "3", "--opencl-device-types", "1,2",
    "--backend-ignore-cuda", "--optimized-kernel-enable", "--kernel-accel", "1",
    "--kernel-loops", "1", "--kernel-threads", "1", "--force", "--quiet", "--potfile-disable",
    "--restore-disable", "--logfile-disable", "--hwmon-disable", checksum, "?l?l?l",
], text=True)
if f"{checksum}:{WORD}" not in found:
    sys.exit(f"hashcat printed: {found}")
