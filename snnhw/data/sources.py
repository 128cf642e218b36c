"""Where `--data` leads: the embedded sample, a download, a folder or a file."""

from dataclasses import replace
from pathlib import Path

from snnhw.data.arrays import stacked
from snnhw.data.dataset import Dataset
from snnhw.data.found import Found, naming
from snnhw.data.images.arrays import may_be_images
from snnhw.data.images.folders import Sizing
from snnhw.data.images.readers import read_file, read_folder
from snnhw.data.kinds import Kinds, array_files, array_kinds, file_kinds
from snnhw.data.numpy_files import read_numpy_set
from snnhw.data.sensors.readers import read_sensor_files
from snnhw.ir.arrays import Samples
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import Preparation, SensorPlan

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
    """Load `sample`, `mnist`, or a file or folder of any kind of data.

    Arrays stay as they are, and recordings are cut into windows of the usual length.
    """
    if isinstance(source, Dataset):
        return source
    path = data_path(source)
    with naming(source):
        if arrays := array_files(path):
            found = read_numpy_set(arrays, pictures=False)
            return Dataset(found.train, found.test).read_from(path)
        if (kind := file_kinds(path)[0]) != InputKind.IMAGE:
            found, plan = read_sensor_files(path, SensorPlan(kind))
            train, *test = (replace(part, images=stacked(part.images)) for part in found.splits)
            dataset = Dataset(train, next(iter(test), None), preparation=Preparation(sensor=plan))
            return dataset.read_from(path)
    return load_pictures(source).read_from(path)


def load_pictures(source: Data) -> Dataset:
    """As grey bytes of one size."""
    source = picture_source(source)
    if isinstance(source, Dataset):
        if source.preparation.sizes:
            return source
        train, *test = source.given
        _check_no_signal(train.images)
        return Dataset(train, next(iter(test), None), source.classes, pictures=True)
    found = find_data(source).upright()
    resized = Preparation((found.train.images.shape[1:],), resized=True) if found.resized else None
    with naming(source):
        _check_no_signal(found.train.images)
        return Dataset(found.train, found.test, preparation=resized, pictures=True)


def _check_no_signal(samples: Samples) -> None:
    """Resizing a signal as a picture would blend its channels and its time."""
    is_strip = samples.ndim == 3 and samples.dtype.kind in "if" and not may_be_images(samples)
    if is_strip and samples.min() < 0:
        raise InputError(f"signed values of shape {samples.shape} are no images")


def picture_source(source: Data) -> Data:
    """The files themselves, if `load_data` has taken them for a sensor's."""
    if not isinstance(source, Dataset) or not source.preparation.sensor:
        return source
    if source.source is None:
        raise InputError(f"this data holds {source.kind.noun}s, and the network takes images")
    return source.source


def find_data(source: str | Path, sizing: Sizing | None = None) -> Found:
    """The pictures in a file or a folder."""
    path = data_path(source)
    with naming(source):
        return read_folder(path, sizing) if path.is_dir() else read_file(path, sizing)


def data_path(source: str | Path) -> Path:
    if not isinstance(source, str | Path):
        raise InputError("give arrays as Dataset(Split(samples, labels))")
    keyword = as_keyword(source)
    path = Path(source) if keyword is None else SAMPLE if keyword == "sample" else _download_mnist()
    if not (path.is_dir() or path.is_file()):
        raise InputError(
            f"there is no file or folder {source}; the data must be one, or sample or mnist"
        )
    return path


def possible_kinds(source: Data) -> Kinds:
    """What the data may be, the likeliest first."""
    if not isinstance(source, Dataset):
        if not array_files(path := data_path(source)):
            with naming(source):
                return file_kinds(path)
        try:
            source = load_data(source)
        except InputError:
            return (InputKind.IMAGE,)  # Reading them as that will say what is wrong.
    if source.preparation.sizes or source.preparation.sensor:
        return (source.kind,)
    return array_kinds(source.given[0].images)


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
