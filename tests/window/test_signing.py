"""Signing in the window, by the keyboard."""

import pytest
from PyQt6.QtWidgets import QApplication

from benchmarks.window_user import until
from smearscan.app.case.entry_text import result_text
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.window.review import gallery
from smearscan.app.window.review.signoff import AmendDialog, SignDialog
from smearscan.app.window.review.supplements import (
    AddendumDialog,
    CountersignDialog,
    ReferDialog,
    ReplyDialog,
)
from smearscan.configs.settings import cases_folder
from tests.store.cases import case_info, cell, make_case, record, store

PASSWORD = "correct horse"


@pytest.fixture(autouse=True)
def quick_eyes(monkeypatch):
    monkeypatch.setattr(gallery, "DWELL_MS", 30)


def healthy_film(path):
    """207 cells of eight classes, some of them unsure, and a cut possible blast."""
    kinds = {"segmented": 115, "band": 8, "lymphocyte": 60, "monocyte": 14, "eosinophil": 7}
    calls = [
        {"subtype": kind} if kind in ("segmented", "band") else {"label": kind}
        for kind, count in (kinds | {"basophil": 1, "smudge": 1, "platelet": 1}).items()
        for _ in range(count)
    ]
    calls = [call | {"unsure": number % 12 == 0} for number, call in enumerate(calls)]
    calls.append({"label": "blast", "reject_reason": "cut"})
    with CaseWriter.create(path, case_info()) as writer:
        for number, first in enumerate(range(0, len(calls), 54)):
            found = enumerate(calls[first : first + 54])
            cells = [cell(30 + 40 * (n % 9), 30 + 45 * (n // 9), **call) for n, call in found]
            store(writer, record(str(number), 100 * number), cells)
        writer.finish("Done.")
    return path


def open_as(user, name):
    user.press("Ctrl+2")
    user.window.worklist.reviewer.setText(name)
    user.window.open_case(cases_folder() / "case")
    return user.review()


def test_a_healthy_film_is_decided_and_signed_with_a_new_account_in_30_keystrokes(open_user):
    user = open_user(review=(path := healthy_film(cases_folder() / "case")))
    user.view_all_unseen()
    page = user.review()
    for _ in range(5):
        if len(page.session.state.signing.undecided):
            assert page.confirming.isVisible()
            user.press("Space")
            user.review()
            user.press("Ctrl+Return")
            user.review()
    user.sign("Dr First", "Unremarkable", "normal", PASSWORD)
    assert user.keystrokes <= 30 and user.clicks == 0
    case = Case.open(path)
    assert (case.signature.interpretation, case.signature.verified) == ("normal", True)
    assert not case.objects()["unclassified"].any() and len(case.guesses()) == 0
    assert page.heading.verdict.text() == "Normal film"
    assert page.heading.reasons.text().startswith("Automated result: negative.")
    user.press("Ctrl+Shift+A")
    dialog = user.dialog(AddendumDialog)
    user.type("Seen again.")
    user.press("Tab")
    user.answer("a wrong one")
    until(dialog.problem.isVisible)
    user.identify(dialog, "Dr First", PASSWORD)
    assert "Addendum by Dr First" in page.heading.signed.text()


def test_a_critical_film_is_referred_signed_countersigned_and_amended(open_user):
    with Review.open(make_case(cases_folder() / "case", fields=1), "Dr First") as review:
        review.set_grade("Schistocytes", "3+")
    user = open_user(worklist=True)
    page = open_as(user, "Dr First")
    assert page.heading.verdict.text() == "Critical grades, not signed"
    user.view_all_unseen()
    user.press("Ctrl+Shift+R")
    user.dialog(ReferDialog)
    user.answer("Dr Second", "Is this TTP?")
    until(lambda: page.session.state.signing.question)
    user.press("Ctrl+Shift+Y")
    user.dialog(ReplyDialog)
    user.answer("By telephone: yes.")
    until(lambda: "replied: By telephone" in page.heading.signed.text())
    user.press("Return")
    dialog = user.dialog(SignDialog)
    user.press("Return")
    assert (
        "Choose the result" in dialog.problem.text() and "Schistocytes 3+" in dialog.checks.text()
    )
    dialog.form.phrases.activated.emit(0)
    assert dialog.form.result == "normal" and dialog.conclusion.text()
    dialog.move(0, 0)  # Where it seems to be until a window manager has framed it.
    user.press("Ctrl+3")
    assert not dialog.conclusion.text()
    until(lambda: abs(dialog.geometry().center().x() - user.window.geometry().center().x()) < 3)
    dialog.form.phrases.activated.emit(2)
    user.press("Return")
    user.answer("Dr Ward")
    user.identify(dialog, "Dr First")
    signed = page.session.state.signature
    assert "microangiopathy" in signed.conclusion and signed.notification.told == "Dr Ward"

    page = open_as(user, "Dr Second")
    user.press("Ctrl+Shift+S")
    assert "Before signing" in page.banner.sentence.text() and not QApplication.activeModalWidget()
    user.view_all_unseen()
    user.press("Ctrl+Shift+S")
    user.identify(user.dialog(CountersignDialog), "Dr Second")
    user.press("Return")
    assert "microangiopathy" in user.dialog(AmendDialog).earlier.text()
    user.answer("Too alarming")
    until(lambda: page.signing.versions)
    assert "Version 1, signed by Dr First" in page.heading.signed.text()
    user.sign("Dr Second", "Agree.", "abnormal")
    user.press("Ctrl+2")
    entries = until(lambda: [x for x in user.window.worklist.cases.entries if x.amended])
    assert result_text(entries[0]) == "Abnormal film"
