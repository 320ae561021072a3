"""The archives of released folders."""

import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def pack(name, *paths):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(HERE / f"{name}.tar.xz", "w:xz") as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def unpack(name, folder):
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
