"""What a figure was measured on."""

import os
import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

PACKAGES = ("snnhw", "numba", "numpy", "amaranth", "yowasp-", "torch", "snntorch", "brian2")


def setting() -> dict[str, str]:
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = (
        f"{name} {version}" for name, version in installed.items() if name.startswith(PACKAGES)
    )
    return {
        "date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "commit": _commit(),
        "machine": f"{_processor()}, {os.cpu_count()} cores, {platform.system()}",
        "python": platform.python_version(),
        "packages": ", ".join(sorted(versions)),
    }


def _commit() -> str:
    root = Path(__file__).parents[1]
    if not (root / ".git").exists():
        return "not in a checkout"
    command = ["git", "-C", root, "describe", "--always", "--dirty"]
    return subprocess.check_output(command, text=True).strip()


def _processor() -> str:
    """On Linux, `platform` doesn't know the model."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
