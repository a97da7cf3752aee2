"""Fetch the explorer's pinned libraries again, with their licences, into its `vendor/` folder.

Needs `npm` on the PATH. To upgrade one, change its version and hash below, and run
`python scripts/vendor_javascript.py`. A file with another hash is named, and nothing is written.
"""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "mcp_substrate" / "explorer" / "vendor"
# Each package's version, and the SHA-256 of its minified file. d3-force needs the other three.
PINS = {
    "cytoscape": ("3.35.0", "71fa9ebec21a7ca2c40cff6aacc30d1f6464e363662ad4b2c197e1adc770cd94"),
    "d3-force": ("3.0.0", "1e07b473241328795d5ea9ad479a7bbabd765012fa2ef95633c83b69868dff6b"),
    "d3-dispatch": ("3.0.2", "5afe071dad74c14cd580f540c9ec85b0755eed78b7f9ed3e9f63b989fc41aa4b"),
    "d3-quadtree": ("3.0.2", "6bd9974b3efdf9c22942a6fb9a5a027ee39f81a6c27b09a3444c9e911796f439"),
    "d3-timer": ("3.0.2", "f6b80ed73b21d01658db60d1c04adb88adc70f885346ae07d59ed69ba0348849"),
}


def fetch(name: str, version: str) -> dict[str, bytes]:
    npm = shutil.which("npm") or sys.exit("npm is not on the PATH. Install Node.js and run again.")
    paths = {f"{name}.min.js": f"dist/{name}.min.js", f"{name}.LICENSE.txt": "LICENSE"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([npm, "pack", "--silent", f"{name}@{version}"], cwd=folder, check=True)
        with tarfile.open(Path(folder, f"{name}-{version}.tgz")) as package:
            return {ours: package.extractfile(f"package/{p}").read() for ours, p in paths.items()}


def main() -> None:
    files: dict[str, bytes] = {}
    for name, (version, pinned) in PINS.items():
        files |= fetch(name, version)
        if (digest := hashlib.sha256(files[f"{name}.min.js"]).hexdigest()) != pinned:
            sys.exit(f"{name} has the SHA-256 {digest}, not the pinned one. Nothing was written.")
    for name, content in files.items():
        (FOLDER / name).write_bytes(content)
    print(f"Wrote {len(files)} files to {FOLDER}")


if __name__ == "__main__":
    main()
