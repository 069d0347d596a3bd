"""Orders on their way in: over MLLP, through a folder, and as lists."""

import os
import socket
from datetime import date, datetime, timedelta
from itertools import pairwise

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app import api
from smearscan.app.exports.hl7.encoding import encode
from smearscan.app.laboratory.lis import inbox, mllp, order_store
from smearscan.app.laboratory.lis.exchange import Exchange
from smearscan.app.laboratory.lis.management import load_orders, set_up
from smearscan.app.laboratory.lis.order_store import OrderStore, open_order
from smearscan.app.laboratory.lis.parsing import parse
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder
from tests.cli import run
from tests.lis.mock import block, calling, field, free_address, read_block, until

PID = "PID|1||N9^^^NHS^NH~P1^^^WARD^MR||Müller^Anna^B||19610314|F"
FILM = "OBR|1|O1|A1|FILM^Blood film|||20240102083000+0100||||||Tired \\T\\ pale|||7^Roe^Jo"


def message(*segments, kind="ORM^O01", number="1", tail=""):
    header = f"MSH|^~\\&|LIS|LAB|||20240102||{kind}|{number}|P|2.5.1{tail}"
    return "".join(f"{each}\r" for each in (header, *segments))


def take(*segments, **header):
    reply = inbox.answer(OrderStore.of(cases_folder()), message(*segments, **header).encode())
    return field(reply.decode(), "MSA", 1)


@pytest.fixture(autouse=True)
def tests_named():
    set_up(cases_folder(), tests={"FILM": "blood", "ORAL": "dna/oral"}, counts={"L1": "rbc"})


@pytest.fixture
def address():
    set_up(cases_folder(), listen=(place := free_address()))
    (exchange := Exchange(cases_folder())).start()
    until(lambda: exchange.status.listening, 20)
    yield place
    exchange.stop()


def test_an_order_gives_the_patient_the_counts_and_the_protocol():
    counts = [
        "OBX|1|NM|6690-2^Leukocytes^LN||7200|/uL",
        "OBX|2|NM|HGB||13.5|g/dL",
        "OBX|3|NM|L1||4.5|10^12/L",
        "OBX|4|ST|PLT||----|10*9/L",
        "OBX|5|NM|5821-4^WBC^LN||3|/HPF",
    ]
    assert (
        take(PID, "ORC|NW|O1", "TQ1|||||||||S", FILM, *counts, "SPM|1|S1", kind="OML^O21") == "AA"
    )
    order = open_order(" s1 ")
    stated = order.requisition
    assert tuple(order.identifiers.model_dump().values()) == ("S1", "P1", "A1")
    assert (stated.patient_name, stated.birth_date) == ("Müller, Anna B", date(1961, 3, 14))
    assert (stated.requester, stated.clinical_details) == ("Roe, Jo", "Tired & pale")
    assert stated.collected.isoformat() == "2024-01-02T08:30:00+01:00"
    assert (stated.wbc, stated.haemoglobin, stated.rbc, stated.platelets) == (7.2, 135, 4.5, None)
    assert (order.protocol, order.urgent) == ("blood", True) and "Platelets" in order.notes[0]
    assert open_order("A1").identifiers.slide_id == "A1"
    assert open_order("O1") is open_order("P1") is open_order("") is open_order("../*") is None

    take("OBR|1||A1|FBC", "OBX|1|NM|PLT||250|10*9/L", "OBX|2|NM|WBC||8", kind="ORU^R01")
    assert (open_order("S1").requisition.platelets, open_order("S1").requisition.wbc) == (250, 8)


def test_each_order_of_a_message_has_its_own_patient_and_slides():
    first = PID, "SPM|1|T1", "SAC|||S1", "SAC|||S2", "ORC|NW|O1", "OBR|1|O1||ORAL"
    second = "PID|||P2", "ORC|NW|O2", "OBR|1|O2||FBC", "OBR|2|O2||FILM"
    assert take(*first, *second, kind="OML^O33") == "AA"
    found = {code: open_order(code) for code in ("S1", "S2", "O2")}
    assert [(x.identifiers.patient_id, x.protocol, x.profile) for x in found.values()] == [
        *[("P1", "dna", "oral")] * 2,
        ("P2", "blood", ""),
    ]
    take("ORC|CA|O2", "OBR|1|O2||FILM")
    assert open_order("O2") is None


def test_orders_are_changed_held_cancelled_and_never_revived_by_a_repeat():
    new = PID, "ORC|NW|O1|||||^^^^^S", FILM, "OBX|1|NM|WBC||7"
    take(*new)
    take('PID|||P1||Miller^Anna||""', "ORC|XO|O1", "OBR|1|O1||ORAL")
    order = open_order("A1")
    assert (order.protocol, order.urgent, order.requisition.wbc) == ("dna", True, 7)
    assert (order.requisition.patient_name, order.requisition.birth_date) == ("Miller, Anna", None)
    take("PID|||P2", "ORC|XO|O1|||||^^^^^R")
    order = open_order("A1")
    assert order.identifiers.patient_id == "P2" and not order.urgent
    assert not any(order.requisition.texts().values())
    for control, is_open in (("HD", False), ("SC", False), ("RL", True), ("CA", False)):
        assert take(f"ORC|{control}|O1") == "AA" and bool(open_order("A1")) == is_open
    take("OBR|1||A1|FBC", "OBX|1|NM|WBC||8", kind="ORU^R01")
    assert take(*new) == "AA" and open_order("A1") is None


def test_one_barcode_under_two_patients_fills_in_neither_and_an_old_order_nothing():
    take(PID, "ORC|NW|O1", FILM)
    take("PID|||P2", "ORC|NW|O1", FILM)
    with pytest.raises(UserError, match="different patients: P1, P2"):
        open_order("A1")
    assert run("lis", "cancel", "A1", "--patient-id", "P1")[0] == 0
    assert open_order("A1").identifiers.patient_id == "P2"
    store = OrderStore.of(cases_folder())
    for file, order in store.named("A1").items():
        store.save(order.model_copy(update={"received": order.received - timedelta(15)}), file)
    assert open_order("A1") is None and store.all_open() == []


def test_the_listener_takes_split_doubled_and_foreign_messages(address):
    def order(number, name, declared=""):
        pid = f"PID|||P{number}||{name}"
        return message(pid, f"ORC|NW|B{number}", number=number, tail=f"||||||{declared}")

    names = {
        ("latin-1", "8859/1"): "Müller",
        ("cp1252", ""): "Šimon",
        ("iso8859-5", "8859/5"): "Иванов",
        ("gb18030", "GB 18030-2000"): "王億",
        ("iso2022_jp", "~ISO IR87"): "山田",
        ("utf-8", "8859/1"): "Åström",
        ("utf-16", "UNICODE UTF-16"): "Øre",
    }
    with calling(address) as line:
        line.sendall(block(order(99, "Dropped"))[:-5])
    with calling(address) as line:
        for number, ((encoding, declared), name) in enumerate(names.items()):
            whole = block(order(number, name, declared), encoding)
            for piece in (
                b"\n\x0bMSH|cut",
                whole[:1],
                whole[1:70],
                whole[70:-1],
                whole[-1:] + whole,
            ):
                line.sendall(piece)
            for reply in (read_block(line), read_block(line)):
                assert (field(reply, "MSA", 1), field(reply, "MSA", 2)) == ("AA", str(number))
            assert open_order(f"B{number}").requisition.patient_name == name
        line.sendall(block("MSH#$*!@#######ORM#7#P#2.3###AL\nPID###P7##A|B!F!$C\nORC#NW#B7"))
        assert field(read_block(line), "MSA", 1) == "CA"
    assert open_order("B7").requisition.patient_name == "A|B#, C"
    assert len(OrderStore.of(cases_folder()).all_open()) == len(names) + 1


def test_the_listener_refuses_with_a_reason_and_goes_on(address):
    refused = {
        "does not begin": block("Hello"),
        "not taken": block(message(PID, kind="ADT^A01")),
        "no order": block(message(PID)),
        "no number": block(message(PID, "ORC|NW|O1", "ORC|NW")),
        "is unknown": block(message(PID, "ORC|ZZ|O1")),
        "not in utf-8": block(message(PID, "ORC|NW|O1", tail="||||||UNICODE UTF-8"), "latin-1"),
        "unknown character set": block(message("ORC|NW|O1", tail="||||||rot13")),
        "over 200 orders": block(message(*["ORC|NW|O1"] * 201)),
        "over 1,000,000 bytes": block(message("ORC|NW|O1", "NTE|||" + "x" * 1_100_000))[:-2],
    }
    with calling(address) as line:
        for cause, data in refused.items():
            line.sendall(data)
            reply = read_block(line)
            assert field(reply, "MSA", 1) in ("AE", "AR") and cause in field(reply, "ERR", 8)
        assert open_order("O1") is None
        line.sendall(block(message("ORC|NW|O1")))
        assert field(read_block(line), "MSA", 1) == "AA"
    assert run("lis", "status", "--clear")[1].count("Refused") == len(refused)
    assert "Refused" not in run("lis", "status")[1]


def test_an_order_that_cannot_be_stored_is_not_acknowledged(address):
    (cases_folder() / "smearscan-lis" / "orders").touch()
    with calling(address) as line, pytest.raises(ConnectionError):
        line.sendall(block(message("ORC|NW|O1")))
        read_block(line)


def test_it_listens_only_where_and_while_it_is_told(monkeypatch):
    bound, bind = [], socket.socket.bind
    place = free_address()
    monkeypatch.setattr(socket.socket, "bind", lambda s, at: (bound.append(at), bind(s, at)))
    monkeypatch.setattr("smearscan.app.laboratory.lis.exchange.POLL_S", 0.02)
    (exchange := Exchange(cases_folder())).start()
    first = exchange.status
    until(lambda: exchange.status is not first, 20)
    assert bound == [] and "HOST:PORT" in run("lis", "set-up", "--listen", "2575")[2]
    set_up(cases_folder(), listen=place)
    until(lambda: exchange.status.listening, 20)
    set_up(cases_folder(), listen="")
    until(lambda: not exchange.status.listening, 20)
    exchange.stop()
    assert [f"{host}:{port}" for host, port in bound] == [place]
    with pytest.raises(ConnectionError), calling(place):
        pass


@given(st.lists(st.binary().map(lambda x: x.translate(None, b"\x0b\x1c"))), st.data())
def test_framing_does_not_depend_on_how_the_stream_is_cut(sent, data):
    stream = b"".join(map(mllp.framed, sent))
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(stream))))), len(stream)]
    assert list(mllp.messages(stream[a:b] for a, b in pairwise(cuts))) == sent


@given(st.text("|^~\\&\r\n\t\x0b\x1c .brXF0ä王", min_size=1))
def test_any_text_stays_text(text):
    note = parse(encode({3: "x"}, [("NTE", {3: text, 4: "end"})]), "ascii")[1]
    assert (note.value(3), note.value(4)) == (text.strip(), "end")


def test_a_watched_folder_takes_whole_files_and_sets_bad_ones_aside(tmp_path):
    assert run("lis", "set-up", "--orders-folder", tmp_path)[0] == 0
    batch = "FHS|^~\\&\r" + message(PID, "ORC|NW|O1") + message(PID, "ORC|NW|O2") + "FTS|1"
    files = {
        "z.hl7": batch.replace("\r", "\r\n").encode("utf-16"),
        "cancel.HL7": message("ORC|CA|O2").encode("utf-8-sig"),
        "list.csv": b"barcode\nS9\n",
        "bad.hl7": (message("ORC|NW|O3") + message("ORC|NW")).encode(),
        "empty.hl7": b"",
        "later.tmp": message("ORC|NW|O4").encode(),
    }
    for age, (name, content) in enumerate(files.items()):
        (tmp_path / name).write_bytes(content)
        os.utime(tmp_path / name, (1e9 + age, 1e9 + age))
    alarms = Exchange(cases_folder()).run_once().alarms
    assert [x for x in ("O1", "O2", "O3", "O4", "S9") if open_order(x)] == ["O1", "S9"]
    assert open_order("O1").requisition.patient_name == "Müller, Anna B"
    assert len(alarms) == 2 and "message 2" in alarms[0]
    assert [len(list((tmp_path / each).iterdir())) for each in ("done", "refused", ".")] == [
        3,
        2,
        3,
    ]


CLEAN = """slide_id,accession,patient_id,patient_name,birth_date,sex,wbc,haemoglobin,test,urgent
007,A1,0042,"Müller, Max",1961-03-14,M,7.2,135,blood,yes
008,A2,P2,"Null, Nan",,F,,,ORAL,no
"""
SAVED = """Orders of Monday;;;;;;;;;;

Forename;SURNAME;Barcode;Lab No.;MRN;Date of Birth;Gender;WBC (10^9/L);Hb (g/dL);Test;Priority
Max;Müller; 007 ;A1;0042;14.03.1961;male;7,2;13,5;Blood;STAT
;;;;;;;;;;
Nan;Null;008;A2;P2;;f;n/a;-;oral;Routine
"""


def loaded(file, cases):
    load_orders(file, cases)
    found = (api.open_order(code, cases) for code in ("007", "A2"))
    return [(x.identifiers, x.requisition, x.protocol, x.profile, x.urgent) for x in found]


def test_a_list_as_people_save_it_gives_the_same_orders(tmp_path):
    book = openpyxl.Workbook()
    for line in SAVED.splitlines():
        typed = {"14.03.1961": datetime(1961, 3, 14), "7,2": 7.2, "13,5": 13.5}
        book.active.append([typed.get(cell, cell or None) for cell in line.split(";")])
    book.save(tmp_path / "saved.xlsx")
    (tmp_path / "clean.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "saved.csv").write_text(SAVED, "cp1252", newline="\r\n")
    (tmp_path / "saved.txt").write_text(SAVED.replace(";", "\t"), "utf-16")
    found = []
    for name in ("clean.csv", "saved.csv", "saved.txt", "saved.xlsx"):
        set_up(cases := tmp_path / f"for-{name}", tests={"ORAL": "dna/oral"})
        found.append(loaded(tmp_path / name, cases))
    assert all(each == found[0] for each in found)
    (ids, stated, *blood), (_, _, *oral) = found[0]
    assert (ids.patient_id, stated.patient_name, stated.wbc) == ("0042", "Müller, Max", 7.2)
    assert (blood, oral) == (["blood", "", True], ["dna", "oral", False])


def test_a_later_list_changes_and_cancels_orders(tmp_path):
    (file := tmp_path / "list.csv").write_text(CLEAN, "utf-8")
    run("lis", "load", file)
    file.write_text("barcode,patient id,status\n007,P9,\n008,,Cancelled\n")
    assert "loaded: 1. Cancelled: 1" in run("lis", "load", file)[1]
    (row,) = run("lis", "orders")[1].splitlines()[1:]
    assert row.startswith("007\t\tP9\t\t")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("S2,P2,03/04/1980,,", "may be 1980-03-04 or 1980-04-03"),
        ("S2,P2,,7200,", "Check the unit"),
        ("S2,P2,,,soon", "urgent or routine"),
        ("1.23457E+11,P2,,,", "Format its column as text"),
        (",P2,,,", "no slide id"),
        ("s1,P2,,,", "line 2 has the same id"),
    ],
)
def test_a_fault_in_a_list_is_named_and_nothing_is_loaded(tmp_path, row, cause):
    (file := tmp_path / "list.csv").write_text(f"slide,patient,dob,wbc,priority\nS1,P1,,,\n{row}\n")
    code, _, error = run("lis", "load", file)
    assert code and "line 3" in error and cause in error and open_order("S1") is None


def test_a_list_is_on_the_disk_by_barcode_before_any_order_is_written(tmp_path, monkeypatch):
    synced, write = [], order_store.write_record

    def write_listed(order, file):
        barcodes = file.parents[1] / "barcodes"
        assert len(listed := list(barcodes.rglob("*.json"))) == 6
        assert {folder for each in listed for folder in each.parents[:3]} == set(synced)
        write(order, file)

    monkeypatch.setattr(order_store, "sync_folder", synced.append)
    monkeypatch.setattr(order_store, "write_record", write_listed)
    (file := tmp_path / "list.csv").write_text("slide id,accession\nS1,A1\nS2,A2\nS3,A3\n")
    load_orders(file, cases_folder())
    assert len(synced) == len(set(synced)) and open_order("S3").identifiers.accession == "A3"
