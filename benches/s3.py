"""Serves a directory as a bucket of a real S3 server, SeaweedFS, and prints a line when it is ready.

    python3 -m benches.s3 WEED HOST:PORT BUCKET DIRECTORY

A server on the same machine answers at once, so a relay holds each request back as a distant one's would be.
"""

import asyncio
import contextlib
import json
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

SERVER_PORT = 8333
REQUEST_DELAY_SECONDS = 0.03
START_SECONDS = 60
CHUNK_BYTES = 1 << 20
# The server is reached only from inside the lab, so it asks for no credentials.
OPEN_ACCESS = {"identities": [{"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]}]}


def put(path: str, content: bytes) -> None:
    headers = {"Content-Type": "application/octet-stream"}
    request = urllib.request.Request(f"http://127.0.0.1:{SERVER_PORT}/{path}", content, headers, method="PUT")
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            urllib.request.urlopen(request).close()
            return
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


async def copy(source: asyncio.StreamReader, target: asyncio.StreamWriter, delay_seconds: float) -> None:
    with contextlib.closing(target), contextlib.suppress(ConnectionError):
        while chunk := await source.read(CHUNK_BYTES):
            await asyncio.sleep(delay_seconds)
            target.write(chunk)
            await target.drain()


async def relay(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    from_server, to_server = await asyncio.open_connection("127.0.0.1", SERVER_PORT, limit=CHUNK_BYTES)
    await asyncio.gather(copy(from_client, to_server, REQUEST_DELAY_SECONDS), copy(from_server, to_client, 0))


async def serve(host: str, port: int) -> None:
    server = await asyncio.start_server(relay, host, port)
    print("ready", flush=True)
    await server.serve_forever()


def main() -> None:
    weed, address, bucket, directory = sys.argv[1:]
    host, port = address.split(":")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory() as data:
        Path(data, "s3.json").write_text(json.dumps(OPEN_ACCESS))
        flags = ["-s3", f"-s3.port={SERVER_PORT}", f"-s3.config={data}/s3.json", "-ip=127.0.0.1", f"-dir={data}"]
        flags += ["-master.volumeSizeLimitMB=256"]
        with subprocess.Popen([weed, "server", *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                put(bucket, b"")
                for file in Path(directory).iterdir():
                    put(f"{bucket}/{file.name}", file.read_bytes())
                asyncio.run(serve(host, int(port)))
            finally:
                server.kill()


main()
