"""`caprig mcp`."""

from argparse import Namespace
from pathlib import Path

from caprig.cap.mcp.server import serve


def run(arguments: Namespace) -> int:
    serve(Path.cwd())
    return 0
