"""Where `--data` leads: the embedded sample, a download, a folder or a file."""

from pathlib import Path

from snnhw.data.dataset import Dataset
from snnhw.data.found import Found, naming
from snnhw.data.images.folders import Sizing
from snnhw.data.images.readers import read_file, read_folder
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Preparation

SAMPLE = Path(__file__).with_name("sample")
MNIST_MIRROR = "https://storage.googleapis.com/cvdf-datasets/mnist/"
MNIST_SHA256 = {
    "train-images-idx3-ubyte.gz": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
    ),
    "train-labels-idx1-ubyte.gz": (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
    ),
    "t10k-images-idx3-ubyte.gz": (
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
    ),
}

KEYWORDS = {"sample": "the embedded digits", "mnist": "the download of MNIST"}

Data = str | Path | Dataset


def load_data(source: Data = "sample") -> Dataset:
    """Load `sample`, `mnist`, or a file or folder of pictures, tables, arrays or IDX files."""
    if isinstance(source, Dataset):
        return source
    found = find_data(source).upright()
    resized = Preparation((found.train.images.shape[1:],), resized=True) if found.resized else None
    with naming(source):
        return Dataset(found.train, found.test, preparation=resized)


def find_data(source: str | Path, sizing: Sizing | None = None) -> Found:
    if not isinstance(source, str | Path):
        raise InputError("give arrays as Dataset(Split(images, labels))")
    keyword = as_keyword(source)
    path = Path(source) if keyword is None else SAMPLE if keyword == "sample" else _download_mnist()
    if not (path.is_dir() or path.is_file()):
        raise InputError(
            f"there is no file or folder {source}; the data must be one, or sample or mnist"
        )
    with naming(source):
        return read_folder(path, sizing) if path.is_dir() else read_file(path, sizing)


def as_keyword(source: Data) -> str | None:
    """The keyword that this is, if any. It is refused if a local folder has the same name."""
    if not isinstance(source, str) or (keyword := source.lower()) not in KEYWORDS:
        return None
    local = {path.name for path in Path().iterdir() if path.is_dir()}
    if source in local:
        other = next(name for name in (keyword, keyword.upper(), keyword.title()) if name != source)
        raise InputError(
            f"{source} may be the folder of that name or {KEYWORDS[keyword]}; "
            f"give --data ./{source} for the folder, or --data {other} for {KEYWORDS[keyword]}"
        )
    return keyword


def _download_mnist() -> Path:
    import pooch

    cache = pooch.create(pooch.os_cache("snnhw") / "mnist", MNIST_MIRROR, registry=MNIST_SHA256)
    for name in MNIST_SHA256:
        try:
            cache.fetch(name, progressbar=True)
        except OSError as error:
            raise InputError(
                f"can't download {MNIST_MIRROR}{name} ({type(error).__name__}); "
                "offline, give --data a folder of IDX files, or use the embedded sample"
            ) from None
        except ValueError:
            raise InputError(f"the download of {name} has the wrong checksum; try again") from None
    return Path(cache.abspath)
