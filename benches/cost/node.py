"""More containers than the lab's kubelet can run: real, active cgroups behind a stand-in API server."""

import contextlib
import json
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ..pending_pods import kubeconfig
from .measure import CGROUPS, background, wait_for

POD = Path(__file__).resolve().parents[2] / "tests/fixtures/pods/executor-limitrange.json"
MOUNTS = [CGROUPS / name for name in ("cpu", "cpuacct", "unified")]


def pod(number: int) -> object:
    executor = json.loads(POD.read_text())
    executor["metadata"].update(name=f"job-d349bfa2acff23f5-exec-{number}", uid=f"{number:036}")
    executor["metadata"]["labels"]["spark-exec-id"] = str(number)
    executor["status"]["containerStatuses"][0]["containerID"] = f"containerd://{number:064}"
    return executor


@contextlib.contextmanager
def api_server(count: int) -> Iterator[Path]:
    """Gives its kubeconfig."""

    class Api(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            if "watch=" in self.path:
                self.rfile.read()
            else:
                listing = {"metadata": {"resourceVersion": "1"}, "items": list(map(pod, range(count)))}
                self.wfile.write(json.dumps(listing).encode())

        def log_message(self, format: str, *args: object) -> None:
            """Keeps the report free of access logs."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server, tempfile.NamedTemporaryFile("w") as config:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(kubeconfig(server.server_port), file=config, flush=True)
        try:
            yield Path(config.name)
        finally:
            server.shutdown()


@contextlib.contextmanager
def containers(count: int, command: Sequence[object]) -> Iterator[list[Path]]:
    """Each runs the command under a limit of one core, which its pod has too."""
    root = Path(f"throttlescope-cost-{os.getpid()}")
    with contextlib.ExitStack() as cleanup:

        def create(path: Path) -> Path:
            for mount in MOUNTS:
                (mount / path).mkdir()
                cleanup.callback((mount / path).rmdir)
            return path

        create(root)
        paths = [create(create(root / f"pod{number:036}") / f"{number:064}") for number in range(count)]
        for path in paths:
            for level in (path.parent, path):
                (MOUNTS[0] / level / "cpu.cfs_quota_us").write_text("100000")
            pid = cleanup.enter_context(background(command))
            for mount in MOUNTS:
                (mount / path / "cgroup.procs").write_text(str(pid))
        yield paths


def wait_for_threads(paths: Sequence[Path], count: int) -> None:
    def all_have_them() -> bool:
        return all(len((MOUNTS[0] / path / "tasks").read_text().split()) >= count for path in paths)

    wait_for(f"{count} threads in each container", all_have_them, 1)


def keep_throttled(paths: Sequence[Path]) -> None:
    """Lowers the containers' limits to 1.2 cores in all, which fits the machine."""
    for path in paths:
        for level in (path, path.parent):
            (MOUNTS[0] / level / "cpu.cfs_quota_us").write_text(str(120_000 // len(paths)))
