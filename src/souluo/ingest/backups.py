"""A collection as one zip file, and back."""

import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from souluo.errors import InputError, StorageError, UsageError
from souluo.ingest.writer import Writer
from souluo.store.database import CATALOG_FILE, Database

_NAME = "souluo-backup.zip"


def back_up(writer: Writer, path: Path) -> Path:
    """Runs in the writer, between two commits, so the copy is of one moment."""
    folder, settings = writer.folder, writer.settings
    path = path / _NAME if path.is_dir() else path
    if path.exists() and not (zipfile.is_zipfile(path) and CATALOG_FILE in zipfile.ZipFile(path).namelist()):
        raise UsageError(f"{path} exists and is not a backup. Choose another name.")
    writer.indexer.flush()
    writer.indexer.close()  # so that no merge changes its files meanwhile
    files = [*writer.archive.folder.glob("*.warc.gz"), *folder.glob("*.toml"), *folder.glob("*.txt")]
    files += (
        []
        if settings.index
        else [file for file in (folder / "index").rglob("*") if file.is_file() and file.suffix != ".lock"]
    )
    files += [
        file
        for name in (settings.logo, *(site.ca_file for site in (settings, *settings.sites)))
        if name and (file := folder / name).is_file()
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".souluo-") as name:
            scratch = Path(name)
            with closing(Database(scratch, None, create=True)) as copy:
                writer.catalog.database.copy_to(copy)
            with zipfile.ZipFile(scratch / _NAME, "w", strict_timestamps=False) as backup:
                backup.write(scratch / CATALOG_FILE, CATALOG_FILE, zipfile.ZIP_DEFLATED, 1)
                for file in dict.fromkeys(file for file in files if file.resolve().is_relative_to(folder.resolve())):
                    backup.write(file, file.relative_to(folder))
            with (scratch / _NAME).open("r+b") as written:
                os.fsync(written.fileno())
            (scratch / _NAME).chmod(0o600)
            (scratch / _NAME).replace(path)
    except OSError as error:
        raise StorageError(f"The backup cannot be written to {path}: {error}") from error
    return path


def restore(path: Path, folder: Path) -> None:
    """Unpack into a folder that holds no collection. Its own souluo.toml, if it has one, is kept."""
    path = path / _NAME if path.is_dir() else path
    if any((folder / name).exists() for name in (CATALOG_FILE, "archive", "index")):
        raise UsageError(f"{folder} holds a collection already. Restore into a new folder, with --data.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".souluo-") as name:
        try:
            with zipfile.ZipFile(path) as backup:
                backup.getinfo(CATALOG_FILE)
                backup.extractall(name)
        except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path} cannot be restored: it is damaged, or is not a backup ({error}).") from error
        Database(Path(name), None, create=False).close()  # refuses a newer format
        for entry in sorted(Path(name).iterdir(), key=lambda entry: entry.name == CATALOG_FILE):
            if not (folder / entry.name).exists():
                shutil.move(entry, folder / entry.name)
