import sys
from threading import Event

import pytest
from PyQt6.QtWidgets import QApplication

from benchmarks.window_user import until, wait
from smearscan.app.accounts.store import Accounts
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.locks import CaseLock
from smearscan.app.case.reader import Case
from smearscan.app.laboratory import reviewing
from smearscan.app.window import launch, workspace
from smearscan.app.window.accounts.management import AccountsDialog, OwnPasswordDialog
from smearscan.app.window.accounts.password_dialog import PasswordDialog
from smearscan.app.window.laboratory_dialog import LaboratoryDialog
from smearscan.app.window.review.patient import CorrectionDialog
from smearscan.app.window.review.signoff import SignDialog
from smearscan.configs.laboratory import laboratory_of
from smearscan.configs.settings import cases_folder
from tests.accounts.people import FIRST, PASSWORD, PATHOLOGIST, TECHNICIAN, staffed
from tests.patient.films import film
from tests.store.cases import make_case


def answer(user, *texts):
    for words in texts:
        user.type(words)
        user.press("Return")


def log_in(user, name, password=PASSWORD):
    box = user.window.gate.screen_lock.credentials.name
    box.clear()
    box.setFocus()
    answer(user, name, password)


def sit_idle(user):
    user.window.gate.idle.last_input -= 601
    user.window.gate.poll()
    assert user.window.gate.locked and not user.window.page_area.isVisible()


def choose(user, title):
    next(a for a in user.window.account.choices.actions() if a.text().startswith(title)).trigger()


def test_the_window_locks_and_keeps_each_persons_work_apart(open_user, tmp_path):
    staffed(tmp_path)
    path = film(tmp_path / "case")
    user = open_user(review=path)
    window = user.window
    log_in(user, TECHNICIAN, "")
    user.press(*["Return"] * 6)  # A held key uses up no tries.
    assert "give your password" in window.gate.screen_lock.problem.text()
    log_in(user, TECHNICIAN, "not this one")
    assert "is wrong" in window.gate.screen_lock.problem.text() and window.review is None
    log_in(user, TECHNICIAN)
    user.review()
    assert "Zoë  ·  59 years  ·  female  ·  Pallor" in until(window.patient.line.text)
    user.press("Ctrl+U")
    dialog = user.dialog(CorrectionDialog)
    dialog.ids["patient_id"].setText("P-43")
    sit_idle(user)
    assert not dialog.isVisible() and not window.patient.isVisible()
    answer(user, PASSWORD)
    assert user.dialog(CorrectionDialog) is dialog
    dialog.reason.setText("Mislabelled")
    user.click(dialog.confirm)
    until(
        lambda: window.review and window.review.session.state.info.identifiers.patient_id == "P-43"
    )
    entry = next(each for each in Case.open(path).log() if each.action == "correct")
    assert (entry.who, entry.details["after"]) == (TECHNICIAN, {"patient_id": "P-43"})
    user.review()
    sit_idle(user)
    assert not CaseLock(path, "review").is_held()
    answer(user, PASSWORD)
    assert user.review().session.state.reviewer == TECHNICIAN
    user.press("Ctrl+U")
    user.dialog(CorrectionDialog)
    sit_idle(user)
    log_in(user, PATHOLOGIST)
    assert window.review is None and QApplication.activeModalWidget() is None
    assert (window.account.text(), window.worklist.who) == (PATHOLOGIST, PATHOLOGIST)
    choose(user, "Accounts")
    assert "may not manage" in window.worklist.banner.sentence.text()
    user.press("Ctrl+L")
    assert window.gate.locked


def test_the_window_does_not_lock_on_someone_who_is_creating_the_first_account(
    open_user, tmp_path, monkeypatch
):
    """The window looks at the accounts once the first is stored, but before it is logged in."""
    create, stored, looked = Accounts.create_first, Event(), Event()

    def slowly(*details):
        first = create(*details)
        stored.set()
        looked.wait(60)
        return first

    monkeypatch.setattr(Accounts, "create_first", slowly)
    user = open_user(review=(path := make_case(tmp_path / "case", fields=1)))
    user.view_all_unseen()
    user.press("Return")
    user.dialog(SignDialog)
    user.press("Ctrl+2")
    answer(user, "Seen", FIRST, PASSWORD, PASSWORD)
    until(stored.is_set)
    user.window.gate.poll()
    wait(200)
    locked = user.window.gate.locked
    looked.set()
    until(lambda: Case.open(path).signature)
    assert not locked and not user.window.gate.locked and user.window.gate.name == FIRST


def test_a_laboratory_is_set_up_from_a_computer_that_only_reviews(open_user, tmp_path):
    user = open_user(review=tmp_path)
    choose(user, "Accounts")
    user.dialog(PasswordDialog)
    answer(user, FIRST, PASSWORD, PASSWORD)
    dialog = user.dialog(AccountsDialog)
    dialog.roles["technician"].setChecked(True)
    for box, words in {
        dialog.name: TECHNICIAN,
        dialog.password: PASSWORD,
        dialog.again: PASSWORD,
    }.items():
        box.setText(words)
    user.click(dialog.save)
    dialog.minutes.setValue(5)
    dialog.accept()
    accounts = Accounts(tmp_path)
    assert accounts.authenticate(TECHNICIAN, PASSWORD).roles == ("technician",)
    assert accounts.read().idle_minutes == 5 and not Accounts(cases_folder()).exist
    choose(user, "Change my password")
    dialog = user.dialog(OwnPasswordDialog)
    for box, words in {
        dialog.present: PASSWORD,
        dialog.password: "a new one",
        dialog.again: "a new one",
    }.items():
        box.setText(words)
    user.click(dialog.confirm)
    assert accounts.authenticate(FIRST, "a new one").verified
    choose(user, "Laboratory")
    dialog = user.dialog(LaboratoryDialog)
    dialog.heading.setPlainText("Haematology\n\nRoom 5")
    user.click(dialog.save)
    assert laboratory_of(tmp_path / "case").heading == "Haematology\nRoom 5"
    choose(user, "Only review")
    window = open_user().window
    assert window.pages.currentWidget() is window.worklist and window.worklist.folder == tmp_path
    assert window.tabs["Scan"].isHidden() and window._scan is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows renames no folder with an open file")
def test_edits_wait_for_a_share_that_has_dropped_out(open_user, tmp_path, monkeypatch):
    monkeypatch.setattr(reviewing, "RETRY_S", 0.02)
    share = staffed(tmp_path / "share").folder
    user = open_user(review=make_case(share / "case", fields=1))
    log_in(user, PATHOLOGIST)
    session = user.review().session
    share.rename(tmp_path / "gone")
    for cell in (1, 2):
        session.edit(lambda review, cell=cell: review.relabel([cell], "blast"))
    until(user.window.outage.isVisible)
    asked = []
    monkeypatch.setattr(workspace, "ask", lambda _, question, *a, cancel: asked.append(question))
    launch.interrupted(user.window)
    assert asked == [workspace.LEAVING] and user.window.isVisible()
    sit_idle(user)
    (tmp_path / "gone").rename(share)
    until(lambda: not session.busy and user.window.outage.isHidden())
    assert Case.open(share / "case").objects()["label"].loc[[1, 2]].tolist() == ["blast"] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows renames no folder with an open file")
def test_ctrl_c_before_an_outage_shows_does_not_end_the_program(open_user, tmp_path, monkeypatch):
    user, ended = open_user(review=make_case(tmp_path / "share" / "case", fields=1)), []
    session = user.review().session
    monkeypatch.setattr(QApplication, "exit", lambda: ended.append(True))
    until(lambda: not session.busy)
    (tmp_path / "share").rename(tmp_path / "gone")
    session.edit(lambda review: review.relabel([1], "blast"))
    launch.interrupted(user.window)
    assert not ended and "not all was saved" in user.window.worklist.banner.sentence.text()
    launch.interrupted(user.window)
    assert ended


@pytest.mark.skipif(sys.platform == "win32", reason="Windows renames no folder with an open file")
def test_pictures_come_back_with_the_share(open_user, tmp_path, monkeypatch):
    monkeypatch.setattr("smearscan.app.window.review.session.FOLLOW_MS", 20)
    share = tmp_path / "share"
    page = open_user(review=make_case(share / "case", fields=1)).review()
    thumbnails = page.browser.view.thumbnails
    share.rename(tmp_path / "gone")
    thumbnails.want([1], 33)
    page.detail.show_object(2 if page.detail.object_id == 1 else 1)
    until(lambda: thumbnails.unreadable and not page.detail.cell.picture and page.session._lost)
    assert page.banner.shows_fault
    (tmp_path / "gone").rename(share)
    until(lambda: page.detail.cell.picture and not thumbnails.unreadable and page.banner.isHidden())


def test_a_scan_goes_on_behind_the_lock_and_can_be_stopped_there(open_user, stand):
    staffed(cases_folder())
    out, stated = cases_folder() / "case", {"patient_name": "Zed, Zoë", "wbc": 7.5}
    request = ScanRequest(
        protocol="blood", instrument="stand", out=out, whole=True, requisition=stated
    )
    user = open_user(request=request)
    scan = user.window.scan
    assert scan.run.phase == "ready"
    log_in(user, TECHNICIAN)
    until((out / "case.sqlite").exists)
    sit_idle(user)
    before = len(Case.open(out).fields())
    until(lambda: len(Case.open(out).fields()) > before, every_ms=100)
    user.click(user.window.gate.screen_lock.stop)
    until(lambda: scan.run.phase == "stopped")
    assert user.window.gate.locked and Case.open(out).info.operator == TECHNICIAN
    answer(user, PASSWORD)
    form = scan.form
    assert form.requisition.isVisible() and form.requisition.boxes["wbc"].text() == "7.5"
    user.click(scan.controls.buttons["Next slide"])
    form.ids["slide_id"].setText("S-2")
    form.requisition.boxes["birth_date"].setText("14.3.1961")
    typed = form.request("stand").requisition.texts()
    assert {name: words for name, words in typed.items() if words} == {"birth_date": "1961-03-14"}
