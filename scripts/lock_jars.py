"""Regenerate `mcp_substrate/localdb/jars.txt`, the pinned jars of the local Neo4j.

Needs Maven (`mvn`) on the PATH. To upgrade, change the two versions below and run
`python scripts/lock_jars.py`.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

NEO4J_VERSION = "5.26.30"
GDS_VERSION = "2.13.9"
GDS_GROUP = "org.neo4j.gds"
GDS_ARTIFACTS = (
    "proc",
    "proc-sysinfo",
    "opengds-extension",
    "open-model-catalog",
    "open-write-services",
)
LOCK_FILE = Path(__file__).resolve().parents[1] / "mcp_substrate" / "localdb" / "jars.txt"

HEADER = f"""\
# Neo4j {NEO4J_VERSION} and OpenGDS {GDS_VERSION}. Written by scripts/lock_jars.py; do not edit.
# Columns: SHA-256, role, group:artifact:version[:classifier].
# Roles: neo4j is the server; gds is needed only with GDS; plugin is a GDS jar with procedures.
"""
LISTED_JAR = re.compile(
    r"\s*(?P<group>[^:\s]+):(?P<artifact>[^:]+):jar:(?:(?P<classifier>[^:]+):)?(?P<version>[^:]+)"
    r":(?:compile|runtime):(?P<path>.+?\.jar)"
)
PROCEDURE_ANNOTATION = re.compile(
    rb"Lorg/neo4j/procedure/(Procedure|UserFunction|UserAggregationFunction);"
)


def resolve(roots: list[tuple[str, str, str]]) -> dict[str, Path]:
    """Map the coordinates of each jar that `roots` need at run time to Maven's copy of it."""
    maven = shutil.which("mvn") or sys.exit("Maven is not on the PATH. Install it and run again.")
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, artifact, version in roots
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId>"
            "<artifactId>lock</artifactId><version>0</version>"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        options = ["includeScope=runtime", "outputAbsoluteArtifactFilename=true", "outputFile=list"]
        subprocess.run(
            [maven, "--batch-mode", "--quiet", "dependency:list", *(f"-D{o}" for o in options)],
            cwd=folder,
            check=True,
        )
        lines = Path(folder, "list").read_text().splitlines()
    return {
        ":".join(filter(None, jar.group("group", "artifact", "version", "classifier"))): Path(
            jar["path"]
        )
        for jar in map(LISTED_JAR.match, lines)
        if jar
    }


def declares_procedures(path: Path) -> bool:
    """Whether a class in the jar carries one of Neo4j's procedure or function annotations."""
    with zipfile.ZipFile(path) as jar:
        classes = (jar.read(name) for name in jar.namelist() if name.endswith(".class"))
        return any(
            b"RuntimeVisibleAnnotations" in code and PROCEDURE_ANNOTATION.search(code)
            for code in classes
        )


def without_version(coordinates: str) -> tuple[str, ...]:
    group, artifact, _, *classifier = coordinates.split(":")
    return group, artifact, *classifier


def main() -> None:
    neo4j = ("org.neo4j", "neo4j", NEO4J_VERSION)
    jars = resolve([neo4j, *((GDS_GROUP, artifact, GDS_VERSION) for artifact in GDS_ARTIFACTS)])
    # GDS can change which version of a shared library wins.
    server = {without_version(coordinates) for coordinates in resolve([neo4j])}
    lines = []
    for coordinates, path in sorted(jars.items()):
        if without_version(coordinates) in server:
            role = "neo4j"
        elif coordinates.startswith(f"{GDS_GROUP}:") and declares_procedures(path):
            role = "plugin"
        else:
            role = "gds"
        lines.append(f"{hashlib.sha256(path.read_bytes()).hexdigest()} {role:6} {coordinates}\n")
    LOCK_FILE.write_text(HEADER + "".join(lines), encoding="utf-8", newline="\n")
    print(f"Pinned {len(lines)} jars in {LOCK_FILE}")


if __name__ == "__main__":
    main()
