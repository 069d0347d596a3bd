"""The running link: it listens, watches the orders' folder and empties the outbox."""

import errno
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from smearscan.app.case.locks import CaseLock
from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.lis import inbox
from smearscan.app.laboratory.lis.mllp import Listener
from smearscan.app.laboratory.lis.order_store import OrderStore
from smearscan.app.laboratory.lis.outbox import Outbox, Waiting
from smearscan.configs.errors import UserError
from smearscan.configs.lis import Address

POLL_S, RETRY_S = 2.0, 30.0
NOWHERE = "No result is sent, as the settings name no place for them."


@dataclass(frozen=True)
class Status:
    waiting: list[Waiting] = field(default_factory=list)
    refusals: dict[Path, inbox.Refusal] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    listening: str = ""
    """Where this program listens, or why it does not."""
    destination: str = ""
    """Where results go, or that they go nowhere."""

    @property
    def alarms(self) -> list[str]:
        """What needs a person."""
        stuck = [x for x in self.waiting if x.rejected or x.problem]
        alarms = [
            *(f"Slide {x.slide}: {x.text}" for x in stuck),
            *self.faults,
            *(f"An order was refused. {x.what}: {x.why}" for x in self.refusals.values()),
        ]
        return list(dict.fromkeys(alarms))


class Exchange:
    """It reads the settings anew for each round, and does nothing while there are none."""

    def __init__(self, cases: Path) -> None:
        self.cases, self.status = cases, Status()
        self._faults: dict[str, list[str]] = {}
        self._listener: tuple[str, Listener] | None = None
        self._listening, self._guard = "", threading.Lock()
        self._stopped, self._hurry = threading.Event(), threading.Event()

    def start(self) -> None:
        """Nothing waits for these threads: every step of theirs may be cut short."""
        for loop in (self._keep_taking, self._keep_sending):
            threading.Thread(target=loop, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._hurry.set()
        self._listen("")

    def hurry(self) -> None:
        """Try the outbox now."""
        self._hurry.set()

    def run_once(self) -> Status:
        """Without listening."""
        self._attempt("folder", self._take_files)
        self._attempt("outbox", self._deliver)
        return self.look()

    def look(self) -> Status:
        faults = [fault for each in self._faults.copy().values() for fault in each]
        try:
            store = OrderStore.of(self.cases)
            waiting, refusals = Outbox(store).waiting(), inbox.refusals(store.folder)
            where = store.settings.destination
            destination = f"Results go to {where}." if where else NOWHERE
            self.status = Status(waiting, refusals, faults, self._listening, destination)
        except Exception as error:
            self.status = Status(faults=[*faults, sentence_for(error)])
        return self.status

    def _keep_taking(self) -> None:
        while not self._stopped.is_set():
            self._attempt("listener", lambda store: self._listen(store.settings.listen))
            self._attempt("folder", self._take_files)
            self.look()
            self._stopped.wait(POLL_S)

    def _keep_sending(self) -> None:
        while not self._stopped.is_set():
            self._hurry.clear()
            self._attempt("outbox", self._deliver)
            self._hurry.wait(RETRY_S if self._faults["outbox"] else POLL_S)

    def _attempt(self, job: str, work: Callable[[OrderStore], list[str] | None]) -> None:
        try:
            self._faults[job] = work(OrderStore.of(self.cases)) or []
        except Exception as error:
            self._faults[job] = [sentence_for(error)]

    def _deliver(self, store: OrderStore) -> list[str]:
        faults = Outbox(store).deliver(self._stopped.is_set)
        return [f"Results are waiting. {fault}" for fault in faults]

    def _take_files(self, store: OrderStore) -> None:
        watched = store.folder.parent / store.settings.orders_folder
        if not (store.settings.orders_folder and inbox.settled_files(watched)):
            return
        lock = CaseLock(store.folder, "exchange")
        try:
            lock.acquire()
        except UserError:  # Another program is at it.
            return
        try:
            for file in inbox.settled_files(watched):
                lock.confirm()
                inbox.take_file(store, file)
        finally:
            lock.release()

    def _listen(self, address: str) -> None:
        with self._guard:
            if self._listener and self._listener[0] != address:
                self._listener[1].close()
                self._listener = None
            if not address or self._stopped.is_set():
                self._listening = ""
            elif not self._listener:
                self._open(address)

    def _open(self, address: str) -> None:
        try:
            self._listener = address, Listener(Address.read(address), self._answer)
            self._listening = f"Orders are taken on {address}."
        except OSError as error:
            if error.errno != errno.EADDRNOTAVAIL:
                raise UserError(f"Cannot listen on {address}: {error.strerror}.") from error
            # Every computer on the share reads these settings.
            self._listening = f"{address} is not this computer's address, so it does not listen."

    def _answer(self, message: bytes) -> bytes | None:
        """None if the orders cannot be stored: with no answer, the sender tries again."""
        replies: list[bytes] = []
        self._attempt("orders", lambda store: replies.append(inbox.answer(store, message)))
        return next(iter(replies), None)
