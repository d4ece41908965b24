"""Schemathesis against a server of its own on loopback: `python -m tests.fuzz.api [EXAMPLES]`.

It runs twice: with ids that it makes up, and with those of a real compilation and link.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.serving import Server
from tests.app.support import SUM

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)
REAL_IDS = """
[parameters]
"path.id" = "{compilation}"
"path.key" = "mem2reg"
"body.compilation" = "{compilation}"
"body.steps[*].link" = "{link}"

[[operations]]
include-path = "/api/v1/links/{{id}}"
parameters = {{ "path.id" = "{link}" }}
"""


def main():
    examples = sys.argv[1] if sys.argv[1:] else "200"
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), run_seconds=1) as server:
        compilation = server.post("compilations", source=SUM)["id"]
        link = server.post("links", compilation=compilation)["id"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json"]
        command += ["--url", server.url, "--checks", CHECKS, "--max-examples", examples]
        command += ["--request-timeout", "60"]  # a compilation may take 30 s
        statuses = []
        for config in ("", REAL_IDS.format(compilation=compilation, link=link)):
            Path(folder, "schemathesis.toml").write_text(config)
            statuses.append(subprocess.run(command, cwd=folder).returncode)
        log = server.log.read_text()
    print(log)
    sys.exit(max(*statuses, "Traceback" in log))


if __name__ == "__main__":
    main()
