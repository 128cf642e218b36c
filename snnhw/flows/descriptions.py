"""Writing a description among a job's results, and never over one that is a user's work."""

from contextlib import suppress
from pathlib import Path

from snnhw.flows.manifest import MODEL
from snnhw.model.file import load_model
from snnhw.spec.comments import has_other_comments
from snnhw.spec.description import PRESETS, describe, load_network
from snnhw.spec.errors import InputError
from snnhw.spec.files import check_writable, is_sealed, replacing_input, sealed
from snnhw.spec.network import Network


def description_files(path: Path, network: Network, source: object) -> dict[Path, str]:
    """What to write so that `path` describes the network, or a refusal if that would lose work.

    `source` is the model or description that the job was given. Long work calls this before it
    starts.
    """
    check_unedited(path)
    files = {path: sealed(describe(network))}
    if not path.exists():
        return files
    found = _network_in(path)
    if _is_source(path, source):
        if found == network:
            return {}
        if is_sealed(path):
            raise replacing_input(path, Path(str(source)))
    elif is_sealed(path) or _was_written_with_model(path, found):
        return files
    elif found == network:
        return {}
    raise _refusal(path)


def check_unedited(path: Path) -> None:
    """Refuse a file that is a user's work, whatever the job would write there."""
    check_writable(path)
    if path.exists() and not is_sealed(path):
        found = _network_in(path)
        if found is None or has_other_comments(path.read_text("utf-8"), found):
            raise _refusal(path)


def _network_in(path: Path) -> Network | None:
    with suppress(InputError):
        return load_network(path)


def _is_source(path: Path, source: object) -> bool:
    if not isinstance(source, str | Path) or (
        isinstance(source, str) and source.lower() in PRESETS
    ):
        return False
    return Path(source).exists() and path.samefile(source)


def _was_written_with_model(path: Path, found: Network | None) -> bool:
    """The `run` of 0.2.0 wrote its model, and then that model's description without a seal."""
    model = path.with_name(MODEL)
    if not model.is_file() or model.stat().st_mtime > path.stat().st_mtime:
        return False
    with suppress(InputError):
        return load_model(model).network == found and path.read_bytes().startswith(b"#")
    return False


def _refusal(path: Path) -> InputError:
    return InputError(
        f"this would replace {path}, which you may have written or edited; "
        "give another --out, or rename that file"
    )
