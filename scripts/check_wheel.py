"""Fail if a wheel lacks a file of the packages' folders: python scripts/check_wheel.py WHEEL"""

import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent.parent
COMPILED = (".pyx", ".pxi")


def expected() -> set[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    found = set()
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        files = subprocess.check_output(["git", "ls-files"], cwd=ROOT / folder, text=True).split()
        found |= {f"{package.replace('.', '/')}/{f}" for f in files if not f.endswith(COMPILED)}
    return found


if __name__ == "__main__":
    with ZipFile(sys.argv[1]) as wheel:
        if missing := sorted(expected() - set(wheel.namelist())):
            sys.exit(
                "List these in pyproject.toml, for the wheel lacks them: " + ", ".join(missing)
            )
