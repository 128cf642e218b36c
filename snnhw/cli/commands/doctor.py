"""Check the tools."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import snnhw
from snnhw.cli.outcome import Lines, Outcome


def add_arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Outcome:
    findings = snnhw.doctor()
    ready = all(tool.found for tool in findings if tool.required)
    lines: Lines = [
        (one.tool, f"ok: {one.detail}" if one.found else f"{one.detail} (for {one.needed_for})")
        for one in findings
    ]
    return Outcome({"ready": ready, "tools": list(map(asdict, findings))}, lines, int(not ready))
