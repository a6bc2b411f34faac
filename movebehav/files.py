"""Where files go, and writing one whole or not at all."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from movebehav.errors import MovebehavError, OutputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without an error.

    The scratch path has the same name, in a hidden folder beside the target, so that the final
    rename is atomic and side files (SQLite's journal) are cleared away with it.
    """
    target = Path(path).expanduser().resolve()
    made = [folder for folder in target.parents if not os.path.exists(folder)]  # noqa: PTH110
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".movebehav-") as folder:
            scratch = Path(folder) / target.name
            yield scratch
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
    except MovebehavError:
        raise
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror or error}). Check that the folder is "
            "writable, that the disk has room and that no other program has the file open."
        ) from error
    finally:
        with suppress(OSError):  # New folders stay only if something is in them.
            for folder_made in made:
                folder_made.rmdir()


class Together(ExitStack):
    """For several `replacing` blocks: Ctrl-C cannot come between their renames."""

    def __exit__(self, *details: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():
            return super().__exit__(*details)
        held: list[int] = []
        handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
        try:
            return super().__exit__(*details)
        finally:
            signal.signal(signal.SIGINT, handler or signal.SIG_DFL)
            if held:
                signal.raise_signal(signal.SIGINT)


def cache_folder(name: str) -> Path:
    """A folder of the user's alone, under `MOVEBEHAV_CACHE` or the system's place for caches."""
    root = Path(os.environ.get("MOVEBEHAV_CACHE") or platformdirs.user_cache_dir("movebehav"))
    try:
        (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(
            f"{root}: cannot be used for working files ({error.strerror}). Set the environment "
            "variable MOVEBEHAV_CACHE to a folder that you can write to."
        ) from error
    return root / name
