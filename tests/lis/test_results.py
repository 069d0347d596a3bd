"""Results on their way out, against the mock."""

import base64
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from smearscan.app import api
from smearscan.app.case.outbox_marks import is_in_outbox
from smearscan.app.case.records import Identifiers
from smearscan.app.case.review import Review
from smearscan.app.laboratory import signoff
from smearscan.app.laboratory.lis.exchange import Exchange
from smearscan.app.laboratory.lis.management import set_up
from tests.cli import run
from tests.lis.mock import ack, block, field, fields, free_address, is_valid
from tests.store.cases import CASES, execute, make_case, released, sign

P = "PATIENT-42"


@pytest.fixture
def cases(tmp_path, system):
    set_up(tmp_path / "cases", send_to=system.address)
    return tmp_path / "cases"


@pytest.fixture
def unprinted(monkeypatch):
    """Typesetting each version's report takes most of a second."""
    monkeypatch.setattr(signoff, "_file_signed_report", lambda review: None)


def case_in(folder, name="a", **info):
    return make_case(folder / name, fields=1, **{"simulated": False} | info)


def amend(case):
    with Review.open(case, "A") as review:
        review.amend("A second look")
    return case


def exchange(cases):
    return Exchange(cases).run_once()


def test_send_needs_no_settings_and_marks_the_case_as_the_export_does(tmp_path, system):
    case = make_case(tmp_path / "a", fields=1)
    assert run("lis", "send", case, "--to", system.address)[0] == 0
    exported = api.export(case, "hl7", tmp_path / "a.hl7").read_bytes().decode()
    (sent,) = system.messages
    assert sent.split("\r")[1:] == exported.split("\r")[1:] and is_valid(sent)
    assert (field(sent, "MSH", 11), field(sent, "OBR", 25)) == ("T", "P")
    for change in (lambda: None, lambda: sign(case), lambda: api.void(case, "Wrong|slide")):
        change()
        assert run("lis", "send", case, "--to", system.address)[0] == 0
    assert [status for _, status in system.told()] == ["P", "P", "F", "X"]
    first, again, *others = system.control_ids()
    assert first == again and len({first, *others}) == 3
    gone = system.messages[-1]
    assert set(fields(gone, "OBX", 11)) == {"D"} and set(fields(gone, "OBX", 5)) == {""}
    assert fields(gone, "OBX", 3) == fields(system.messages[-2], "OBX", 3)
    assert "Wrong\\F\\slide" in gone and is_valid(gone)
    assert run("check", case)[0] == 0


def test_cases_of_the_first_release_are_sent_as_they_are_exported(tmp_path, system):
    for index in sorted(CASES.glob("**/case.sqlite")):
        case = released(index.parent.relative_to(CASES), tmp_path)
        assert run("lis", "send", case, "--to", system.address)[0] == 0
        exported = api.export(case, "hl7", tmp_path / "a.hl7", overwrite=True).read_bytes().decode()
        assert system.messages[-1].split("\r")[1:] == exported.split("\r")[1:]
        assert (case / "case.sqlite").read_bytes() == index.read_bytes()


def test_only_an_accepting_answer_to_this_message_is_success(tmp_path, system):
    case = sign(case_in(tmp_path))
    failures = [
        ("hung up", lambda _: []),
        ("within 0.5 s", lambda _: [None]),
        ("hung up", lambda each: [ack(each)[:-9]]),
        ("no answer to it", lambda _: [ack("another")]),
        ("no answer to it", lambda each: [ack(each, "XX"), block("Hello"), block("MSH|^~\\&|")]),
        ("no answer to it", lambda _: [b"\x0b" + b"x" * 1_100_000]),
        ("AE: Patient ungültig", lambda each: [ack(each, "AE", "Patient ungültig", "latin-1")]),
        ("(CR)", lambda each: [ack(each, "CR")]),
    ]
    for cause, reply in failures:
        set_up(tmp_path, timeout_s=0.5 if "0.5 s" in cause else 20)
        system.replies.append(reply)
        code, _, error = run("lis", "send", case, "--to", system.address)
        assert code and cause in error
    for reply in (
        lambda each: [bytes([byte]) for byte in ack(each)],
        lambda each: [b"\r\n" + ack("stale", "AE") + ack(each, "CA") + ack(each)],
        lambda each: [ack(each, encoding="utf-16")],
    ):
        system.replies.append(reply)
        assert run("lis", "send", case, "--to", system.address)[0] == 0
    assert len(set(system.messages)) == 1
    assert "Cannot reach" in run("lis", "send", case, "--to", free_address())[2]
    for address in ("localhost", "localhost:0", "localhost:70000", ":2575"):
        assert "HOST:PORT" in run("lis", "send", case, "--to", address)[2]


def test_a_result_sent_by_hand_is_withdrawn_from_the_wrong_patient(tmp_path, system):
    case = sign(case_in(tmp_path))
    api.send(case, system.address)
    told = run("correct", case, "--patient-id", "P-2", "--reason", "It is P-2's")[1]
    assert f"--to {system.address}" in told
    api.send(sign(case), system.address)
    assert system.told() == [(P, "F"), (P, "X"), ("P-2", "C")]
    assert "P-2" not in system.messages[1] and set(fields(system.messages[1], "OBX", 11)) == {"W"}


def test_nothing_is_kept_or_sent_until_it_is_set_up(tmp_path, system):
    sign(case_in(tmp_path))
    assert api.exchange(tmp_path) == [] and list(tmp_path.iterdir()) == [tmp_path / "a"]
    assert "is off" in run("lis", "run", "--once", "--cases", tmp_path)[2]
    assert run("lis", "set-up", "--send-to", system.address, "--cases", tmp_path)[0] == 0
    sign(case_in(tmp_path, "simulated", simulated=True))
    assert run("lis", "run", "--once", "--cases", tmp_path)[0] == 0 and not system.messages
    sign(amend(tmp_path / "a"))
    exchange(tmp_path)
    assert system.told() == [(P, "C")]


def test_every_edition_waits_through_an_outage_and_goes_in_order(cases, system):
    set_up(cases, send_to=free_address())
    case = sign(case_in(cases), conclusion="First")
    with Review.open(case, "A") as review:
        review.add_addendum("A", "Added")
    amend(sign(amend(case), conclusion="Second"))
    status = exchange(cases)
    assert len(status.waiting) == 3 and "Cannot reach" in status.alarms[0] and is_in_outbox(case)
    set_up(cases, send_to=system.address)
    moved = cases.rename(cases.with_name("as another computer sees it"))
    system.replies += [lambda each: [ack(each)], lambda _: []]
    assert len(exchange(moved).waiting) == 2
    assert exchange(moved).waiting == [] and not is_in_outbox(moved / "a")
    assert [status for _, status in system.told()] == ["F", "C", "C", "C"]
    first, added, again, second = system.messages
    assert added == again and len(set(system.control_ids())) == 3
    assert "Added" not in first and "Added" in added and "Second" not in added
    assert "|Second|" in second and all(map(is_valid, system.messages))


def test_a_kill_straight_after_signing_loses_nothing(cases, system):
    script = """
import os, sys
from smearscan.app.case.review import Review
review = Review.open(sys.argv[1], "A")
review.mark_shown(review.unseen())
review.refresh = lambda: review.case.signature and os._exit(9)
review.sign("A", "Normal")
"""
    assert subprocess.run([sys.executable, "-c", script, case_in(cases)]).returncode == 9
    assert exchange(cases).waiting == [] and system.told() == [(P, "F")]


def test_a_mark_outlasts_a_round_that_comes_before_its_signature(cases, system, monkeypatch):
    changing = Review._changing

    def after_a_round(review, signed=False):
        exchange(cases)
        return changing(review, signed)

    monkeypatch.setattr(Review, "_changing", after_a_round)
    sign(case_in(cases))
    exchange(cases)
    assert system.told() == [(P, "F")]


def test_two_programs_send_each_message_once(cases, system):
    for number in range(3):
        sign(
            amend(
                sign(case_in(cases, f"{number}", identifiers=Identifiers(patient_id=f"{number}")))
            )
        )
    with ThreadPoolExecutor(2) as pool:
        assert not any(each.faults for each in pool.map(exchange, [cases] * 2))
    assert sorted(system.told(), key=lambda x: x[0]) == [(n, s) for n in "012" for s in "FC"]


def test_a_rejection_waits_for_a_person_and_holds_up_no_other_case(cases, system):
    case = sign(case_in(cases))
    system.replies += [lambda each: [ack(each, "AE", "Unknown patient")]] * 2
    exchange(cases)
    sign(case_in(cases, "b"))
    system.replies.insert(0, lambda each: [ack(each)])
    assert exchange(cases).alarms == [
        "Slide SLIDE-71: the result was rejected (AE: Unknown patient)."
    ]
    assert "Unknown patient" in run("lis", "status", "--cases", cases)[1]
    assert run("lis", "retry", case)[0] == 0
    assert run("lis", "run", "--once", "--cases", cases)[0] == 1
    first, _, again = system.control_ids()
    assert first == again
    assert run("lis", "dismiss", case, "--reason", "Typed in by hand")[0] == 0
    assert exchange(cases).alarms == [] and not is_in_outbox(case) and len(system.messages) == 3
    system.replies.clear()
    sign(amend(case))
    exchange(cases)
    assert system.told()[3:] == [(P, "C")]


def test_the_successor_of_a_rejected_version_is_the_first_that_is_filed(cases, system):
    case = sign(case_in(cases))
    system.replies.append(lambda each: [ack(each, "AR")])
    exchange(cases)
    sign(amend(case))
    assert exchange(cases).waiting == [] and system.told() == [(P, "F"), (P, "F")]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (None, ""),
        (lambda each: [ack(each)], "FX"),
        (lambda _: [], "FX"),
        (lambda each: [ack(each, "AE")], "F"),
    ],
    ids=["queued", "accepted", "unanswered", "rejected"],
)
def test_a_void_case_is_withdrawn_if_it_may_have_arrived(cases, system, reply, expected):
    case = sign(case_in(cases))
    if reply:
        system.replies.append(reply)
        exchange(cases)
    assert ("outbox" in run("void", case, "--reason", "Wrong slide")[1]) == ("X" in expected)
    assert exchange(cases).waiting == []
    assert "".join(status for _, status in system.told()) == expected


def test_a_result_follows_its_patient(cases, system, unprinted):
    case = sign(case_in(cases))
    exchange(cases)
    api.correct(case, "Misspelt", patient_name="Ng, Ann")
    sign(case)
    exchange(cases)
    api.correct(case, "Mislabelled", patient_id="P-2")
    exchange(cases)
    assert system.told() == [(P, "F"), (P, "C"), (P, "X")]
    api.correct(sign(case), "Mislabelled again", patient_id="P-3")
    sign(case)
    exchange(cases)
    assert system.told()[3:] == [("P-3", "F")]


def test_a_changed_or_missing_case_is_named_and_not_sent(cases, system):
    changed, lost = sign(case_in(cases)), sign(case_in(cases, "b"))
    execute(changed, "UPDATE objects SET label = 'blast'")
    shutil.rmtree(lost)
    alarms = " ".join(exchange(cases).alarms)
    assert "not as it was signed" in alarms and "not a case" in alarms and not system.messages
    assert run("lis", "dismiss", lost, "--reason", "Deleted")[0] == 0
    assert [each.case.name for each in exchange(cases).waiting] == ["a"]


def test_a_folder_gets_the_filed_report_and_the_numbers_of_the_order(tmp_path):
    set_up(tmp_path, results_folder="out", attach_pdf=True, receiving_application="LAB|1")
    (tmp_path / "order.hl7").write_text(
        f"MSH|^~\\&|||||||ORM^O01|1\nPID|||{P}^^^WARD^MR\nORC|NW|77^HIS\nOBR|1||ACC-9000|FILM^Film"
    )
    api.load_orders(tmp_path / "order.hl7", tmp_path)
    with api.open_review(case := case_in(tmp_path), "A") as review:
        review.mark_shown(review.unseen())
        api.sign(review, "A", "Too few cells")
    assert "is not there" in exchange(tmp_path).alarms[0]
    (tmp_path / "out").mkdir()
    exchange(tmp_path)
    api.void(case, "Wrong slide")
    exchange(tmp_path)
    result, gone = (file.read_bytes().decode() for file in sorted((tmp_path / "out").iterdir()))
    pdf = base64.b64decode(fields(result, "OBX", 5)[-1].split("^")[4])
    assert pdf == (case / "reports/version-1.pdf").read_bytes()
    assert fields(gone, "OBX", 3) == fields(result, "OBX", 3)
    for each in (result, gone):
        assert [field(each, "OBR", n) for n in (2, 3, 4)] == ["77^HIS", "ACC-9000", "FILM^Film"]
        assert (field(each, "PID", 3), field(each, "MSH", 5)) == (f"{P}^^^WARD^MR", "LAB\\F\\1")
        assert is_valid(each)
