"""The orders, as a file each, so that computers can share them without file locks.

An order is listed in a folder for each of its names. Finding it takes no search.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from smearscan.app.case.files import writing
from smearscan.app.case.records import CaseInfo
from smearscan.app.case.signatures import person
from smearscan.app.case.trail import digest
from smearscan.app.laboratory.lis.orders import Order, barcode_key, order_for
from smearscan.configs.durable import make_folder, sync_folder
from smearscan.configs.lis import FOLDER, lis_folder, lis_settings
from smearscan.configs.records import read_record, write_record
from smearscan.configs.settings import cases_folder

DAY_S = 86_400


def open_order(barcode: str, cases: Path | None = None) -> Order | None:
    """The open order for a slide id or an accession, with the barcode as its slide id.

    `cases` is by default the window's folder. Orders of different patients are a `UserError`.
    """
    store = OrderStore.of(cases or cases_folder())
    orders = store.recent(barcode)
    # The analyser knows the sample, and not its slides.
    for sample in {each.identifiers.accession for each in orders} - {""}:
        orders += [each for each in store.recent(sample) if each.counts_only]
    return order_for(barcode, orders)


class OrderStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self.settings = folder, lis_settings(folder)
        self._unwritten: dict[Path, Order] = {}
        self._gathering = False

    @classmethod
    def of(cls, cases: Path) -> Self:
        return cls(lis_folder(cases) or cases / FOLDER)

    def named(self, name: str) -> dict[Path, Order]:
        """Every order with this number or barcode, however old, by its file."""
        key = barcode_key(name)
        files = (self.folder / "orders" / each.name for each in self._listing(key).glob("*.json"))
        found = {
            file: self._unwritten.get(file) or read_record(Order, file)
            for file in files
            if file in self._unwritten or file.exists()
        }
        return {file: order for file, order in found.items() if key in order.names}

    def recent(self, barcode: str) -> list[Order]:
        """Cancelled ones too. A number that is no barcode may be another sample's accession."""
        key, days = barcode_key(barcode), self.settings.order_days
        return [x for x in self.named(key).values() if key in x.barcodes and x.is_recent(days)]

    def answered_by(self, info: CaseInfo) -> Order | None:
        """The latest order, however old, for this case's sample, patient and protocol."""
        ids, own = (
            info.identifiers,
            Order(identifiers=info.identifiers, requisition=info.requisition),
        )
        fitting = [
            order
            for code in own.barcodes - {""}
            for order in self.named(code).values()
            if code in order.barcodes and not order.counts_only
            if order.protocol in ("", info.recipe.protocol) and not order.is_for_another_than(own)
            if person(order.identifiers.patient_id) == person(ids.patient_id)
        ]
        return max(
            fitting, key=lambda x: (bool(x.protocol), not x.cancelled, x.received), default=None
        )

    def all_open(self) -> list[Order]:
        """Urgent ones first, and the newest among equals."""
        days, found = self.settings.order_days, []
        for file in (self.folder / "orders").glob("*.json"):
            if time.time() - file.stat().st_mtime < (days + 1) * DAY_S:
                order = read_record(Order, file)
                if order.is_recent(days) and not order.cancelled:
                    found.append(order)
        return sorted(found, key=lambda each: (each.urgent, each.received), reverse=True)

    def save(self, order: Order, replacing: Path | None = None) -> Path:
        file = replacing or self.folder / "orders" / f"{secrets.token_hex(12)}.json"
        with writing(self.folder):
            make_folder(self.folder / "barcodes")
            for listing in map(self._listing, order.names):
                listing.mkdir(parents=True, exist_ok=True)
                (listing / file.name).touch()
        self._unwritten[file] = order
        if not self._gathering:
            self._write()
        return file

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """What is saved within is written at the end, which spares most waits for the disk."""
        self._gathering = True
        try:
            yield
            self._write()
        finally:
            self._gathering, self._unwritten = False, {}

    def _write(self) -> None:
        """The listings reach the disk first, so that no power cut leaves an order unlisted."""
        orders, self._unwritten = self._unwritten, {}
        listings = {self._listing(name) for order in orders.values() for name in order.names}
        with writing(self.folder):
            for folder in listings.union(*(each.parents[:2] for each in listings)):
                sync_folder(folder)
            for file, order in orders.items():
                write_record(order, file)

    def _listing(self, key: str) -> Path:
        name = digest(key)[:24]
        return self.folder / "barcodes" / name[:2] / name
