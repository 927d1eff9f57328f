"""The corpora that anyone may download."""

import logging
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from subtone.clips.corpora.index import index_corpus, write_index
from subtone.errors import SubtoneError, UsageError
from subtone.files import PathLike

TABLE_NAME = "clips.csv"

log = logging.getLogger(__name__)


class Download(NamedTuple):
    url: str
    md5: str
    terms: str


DOWNLOADS = {
    "emodb": Download(
        "https://zenodo.org/records/7447302/files/emodb.zip",
        "9d21362dbc5676ef3ab4745d83ced0db",
        "EMO-DB is by Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss (2005), under CC BY 4.0.",
    ),
    "ravdess": Download(
        "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
        "bc696df654c87fed845eb13823edef8a",
        "RAVDESS is by Livingstone and Russo (2018), under CC BY-NC-SA 4.0: no commercial use.",
    ),
}


def get_corpus(name: str, folder: PathLike | None = None, *, source: str | None = None) -> Path:
    """Download, check and unpack a corpus into ``folder``, and return the path of its clip table.

    The folder, by default ``name``, appears whole or not at all, and one that already has its
    table is left as it is. ``source`` is the address or path of a copy of the same archive.
    """
    if name not in DOWNLOADS:
        raise UsageError(
            f"Cannot download {name!r}. Choose from: {', '.join(DOWNLOADS)}. For a corpus that "
            "you already have, use `subtone corpus index`."
        )
    folder = Path(folder or name)
    log.info("%s", DOWNLOADS[name].terms)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        return _existing_table(name, folder)
    target = folder.resolve()
    if target == Path.cwd():
        raise UsageError("Name a new folder for the corpus, rather than the working folder.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".subtone-", dir=target.parent) as scratch:
            draft = Path(scratch, name)
            with zipfile.ZipFile(_fetch(DOWNLOADS[name], source, Path(scratch))) as archive:
                archive.extractall(draft)
            write_index(index_corpus(draft, layout=name), draft / TABLE_NAME)
            if target.exists():
                target.rmdir()
            draft.rename(target)
    except OSError as error:
        raise SubtoneError(f"Cannot write {folder}: {error.strerror or error}.") from error
    return folder / TABLE_NAME


def _existing_table(name: str, folder: Path) -> Path:
    if not (folder / TABLE_NAME).is_file():
        raise UsageError(f"{folder} exists and is not empty. Name a new folder for the corpus.")
    index_corpus(folder, layout=name)  # It may be some other table's folder.
    log.info("%s is there already.", folder)
    return folder / TABLE_NAME


def _fetch(download: Download, source: str | None, scratch: Path) -> Path:
    import pooch
    from requests import RequestException

    url = source or download.url
    archive = Path(url)
    if "://" in url:
        log.info("Downloading %s", url)
        archive = scratch / "archive.zip"
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**16)
        try:
            downloader(url, archive, None)
        except RequestException as error:
            raise SubtoneError(
                f"Cannot download {url}: {error}. Try again, or fetch it some other way and give "
                "its path with --from."
            ) from error
    elif not archive.is_file():
        raise UsageError(f"There is no archive named {url}.")
    if (found := pooch.file_hash(str(archive), alg="md5")) != download.md5:
        raise SubtoneError(
            f"{url} is damaged, or is not the published archive: its MD5 is {found}, not "
            f"{download.md5}. Nothing was unpacked."
        )
    return archive
