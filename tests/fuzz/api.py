"""Schemathesis against a server of its own on loopback: `python -m tests.fuzz.api [EXAMPLES]`.

It runs twice: with ids that it makes up, and with those of a real compilation and link.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.serving import Server
from tests.server.support import SUM

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)


def main():
    examples = sys.argv[1] if sys.argv[1:] else "200"
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), run_seconds=1) as server:
        id_ = server.post("compilations", source=SUM)["id"]
        real = f'[parameters]\n"path.id" = "{id_}"\n"path.key" = "mem2reg"\n'
        statuses = []
        for config in ("", real):
            Path(folder, "schemathesis.toml").write_text(config)
            command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json"]
            options = ["--url", server.url, "--checks", CHECKS, "--max-examples", examples]
            options += ["--request-timeout", "60"]
            statuses.append(subprocess.run([*command, *options], cwd=folder).returncode)
        log = server.log.read_text()
    print(log)
    sys.exit(max(*statuses, "Traceback" in log))


if __name__ == "__main__":
    main()
