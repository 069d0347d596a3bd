"""One process at a time drives an instrument. The system frees a lock when its process dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument, path_digest
from smearscan.configs.settings import user_folder


@contextmanager
def locked(instrument: Instrument) -> Iterator[None]:
    """Holds both files, since an instrument can be named by its TOML file or by its `.cfg`."""
    folder = user_folder() / "locks"
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path in sorted({instrument.file, instrument.cfg}):
                lock = FileLock(folder / f"{path_digest(path)}.lock", thread_local=False)
                held.enter_context(lock.acquire(blocking=False))
        except Timeout as error:
            raise UserError(
                f"The instrument {instrument.name} is in use by another smearscan. "
                "Close that one, or wait for its scan to end."
            ) from error
        except OSError as error:
            raise UserError(
                f"Cannot write to {folder}: {error.strerror}. "
                "Set SMEARSCAN_HOME to a folder that you can write to."
            ) from error
        yield
