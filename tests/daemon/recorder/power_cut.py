"""Builds what a power cut would have left of a folder, from the trace that disk_shim.c wrote.

What was synced is kept. Of the rest, each 512-byte piece of a write, each change of size and each change to a folder's
list of names survives or not by itself.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SECTOR = 512

Survives = Callable[[], bool]


def by_chance(seed: int) -> Survives:
    """The chance itself varies, since nearly all of a commit surviving is as hard a case as half of it."""
    generator = random.Random(seed)
    chance = generator.choice([0.1, 0.5, 0.9, 0.99])
    return lambda: generator.random() < chance


@dataclass
class Entry:
    operation: str
    time_ns: int
    inode: int
    offset: int
    data: bytes


def read_trace(file: Path) -> Iterator[Entry]:
    """Leaves out an entry that a kill cut short."""
    with file.open("rb") as trace:
        while (line := trace.readline()).endswith(b"\n"):
            operation, time_ns, inode, offset, length = line.split()
            if len(data := trace.read(int(length))) == int(length):
                yield Entry(operation.decode(), int(time_ns), int(inode), int(offset), data)


@dataclass
class File:
    synced: bytes = b""
    pending: list[Entry] = field(default_factory=list)

    def contents(self, survives: Survives) -> bytes:
        data = bytearray(self.synced)
        for entry in self.pending:
            end = entry.offset + len(entry.data)
            # A file can have its new size without the bytes.
            if (entry.operation == "resize" or end > len(data)) and survives():
                data = data[:end].ljust(end, b"\0")
            for sector in range(entry.offset // SECTOR * SECTOR, end, SECTOR):
                first, last = max(sector, entry.offset), min(sector + SECTOR, end)
                if first < last and survives():
                    data.extend(bytes(max(0, first - len(data))))
                    data[first:last] = entry.data[first - entry.offset : last - entry.offset]
        return bytes(data)

    def sync(self) -> None:
        self.synced, self.pending = self.contents(lambda: True), []

    def leave(self, path: Path, survives: Survives) -> None:
        path.write_bytes(self.contents(survives))


@dataclass
class Folder:
    synced: dict[str, File | Folder] = field(default_factory=dict)
    pending: list[dict[str, File | Folder | None]] = field(default_factory=list)

    def contents(self, survives: Survives) -> dict[str, File | Folder]:
        names: dict[str, File | Folder | None] = dict(self.synced)
        for change in self.pending:
            if survives():
                names |= change
        return {name: node for name, node in names.items() if node is not None}

    def sync(self) -> None:
        self.synced, self.pending = self.contents(lambda: True), []

    def leave(self, path: Path, survives: Survives) -> None:
        path.mkdir(parents=True)
        for name, node in self.contents(survives).items():
            node.leave(path / name, survives)


class Disk:
    """Make it before the program starts: what the folder then holds counts as synced."""

    def __init__(self, root: Path, build: Path) -> None:
        self.root = root
        self.trace = root.with_suffix(".trace")
        self.fault = root.with_suffix(".fault")
        self.shim = build.resolve() / "tests" / "libdisk_shim.so"
        self.inodes: dict[int, File | Folder] = {}
        root.mkdir(exist_ok=True)
        self.trace.write_bytes(b"")
        self.top = self._adopt(root)

    def _adopt(self, path: Path) -> File | Folder:
        node: File | Folder
        if path.is_dir():
            node = Folder({child.name: self._adopt(child) for child in path.iterdir() if not child.is_socket()})
        else:
            node = File(path.read_bytes())
        self.inodes[path.stat().st_ino] = node
        return node

    def environment(self) -> dict[str, str]:
        names = {"ROOT": self.root, "TRACE": self.trace, "FAULT": self.fault}
        return {"LD_PRELOAD": str(self.shim)} | {f"DISK_SHIM_{name}": str(path) for name, path in names.items()}

    def fail(self, calls: str, error: int, percent: int = 100) -> None:
        """`calls` is "writes", "syncs" or "lookups". With error 0 they hang."""
        self.fault.symlink_to(f"{calls[0]} {error} {percent}")

    def heal(self) -> None:
        self.fault.unlink(missing_ok=True)

    def _parent(self, path: Path) -> Folder:
        folder = self.inodes[self.root.stat().st_ino]
        for name in path.parent.relative_to(self.root).parts:
            assert isinstance(folder, Folder)
            folder = folder.contents(lambda: True)[name]
        assert isinstance(folder, Folder)
        return folder

    def apply(self, entry: Entry) -> None:
        node = self.inodes.get(entry.inode)
        if entry.operation == "sync":
            if node:
                node.sync()
        elif entry.operation in ("write", "resize"):
            assert isinstance(node, File)
            node.pending.append(entry)
        else:
            path, *target = map(Path, entry.data.decode().split("\n"))
            folder = self._parent(path)
            if entry.operation == "rename":
                assert target[0].parent == path.parent
                folder.pending.append({path.name: None, target[0].name: folder.contents(lambda: True)[path.name]})
            elif entry.operation == "remove":
                folder.pending.append({path.name: None})
            else:
                self.inodes[entry.inode] = File() if entry.operation == "create" else Folder()
                folder.pending.append({path.name: self.inodes[entry.inode]})

    def leave(self, path: Path, survives: Survives) -> Path:
        """Writes there what a cut after the entries applied so far leaves."""
        self.top.leave(path, survives)
        return path
