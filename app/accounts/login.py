"""Who is logged in to this program, and the check that stands before each guarded action."""

import os
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from smearscan.app.accounts.roles import Permission, User
from smearscan.app.accounts.store import Accounts
from smearscan.configs.errors import UserError
from smearscan.configs.settings import login_name

Credentials = Callable[[], tuple[str, str] | None]
"""Gives a name and a password, or None if there is no one to ask."""

_names: dict[Accounts, str] = {}
_folder: list[Path] = []
_creating_first = Lock()
"""Held from before the first account is stored until its owner is logged in."""


class NotLoggedIn(UserError):
    def __init__(self, accounts: Accounts) -> None:
        super().__init__(
            f"The cases in {accounts.folder} have accounts. Log in, or for a script set "
            "SMEARSCAN_USER and SMEARSCAN_PASSWORD."
        )


def log_in(accounts: Accounts, user: User) -> None:
    """`user` comes from `Accounts.authenticate`."""
    assert user.verified
    _names[accounts] = user.name


def log_in_first(accounts: Accounts, name: str, password: str) -> User:
    """Create a laboratory's first account, and log its owner in."""
    with _creating_first:
        log_in(accounts, user := accounts.create_first(name, password))
    return user


def in_force(accounts: Accounts) -> bool:
    """Whether there are accounts. If this program is creating the first, it waits for that."""
    with _creating_first:
        return accounts.exist


def log_out() -> None:
    _names.clear()


def work_in(folder: Path) -> None:
    """If the cases in `folder` have no accounts, this is where their first will be kept."""
    _folder[:] = [folder.resolve()]


def logged_in(accounts: Accounts) -> str | None:
    return _names.get(accounts)


def environment_credentials() -> tuple[str, str] | None:
    name, password = os.environ.get("SMEARSCAN_USER"), os.environ.get("SMEARSCAN_PASSWORD")
    return (name, password) if name and password else None


_ask: list[Credentials] = [environment_credentials]


def ask_with(*sources: Credentials) -> None:
    """Choose where a name and a password come from once they are first needed, in order."""
    _ask[:] = sources


def current_user(accounts: Accounts, name: str = "") -> User:
    """With the roles that the account has now. Without accounts: `name`, or the login name."""
    if accounts not in _names and not in_force(accounts):
        return User(name.strip() or login_name())
    if accounts not in _names:
        if (credentials := next(filter(None, (ask() for ask in _ask)), None)) is None:
            raise NotLoggedIn(accounts)
        log_in(accounts, accounts.authenticate(*credentials))
    return accounts.read().user(_names[accounts])


def require(permission: Permission, case: Path, name: str = "") -> User:
    """Whoever is at work on this case, as `current_user` gives them, if their role allows this."""
    user = current_user(accounts_of(case), name)
    user.require(permission)
    return user


def require_operator(case: Path) -> User:
    """For making a case. One that lies outside the accounts' folder needs no log-in."""
    accounts = accounts_of(case)
    if accounts in _names or case.resolve().is_relative_to(accounts.folder):
        return require("scan", case)
    return User(login_name())


def accounts_of(case: Path, default: Path | None = None) -> Accounts:
    """`Accounts.of`, except that a share which has dropped out does not lose its accounts."""
    default = default or next(filter(case.resolve().is_relative_to, _folder), None)
    found = Accounts.of(case, default)
    above = [each for each in (found, *_names) if case.resolve().is_relative_to(each.folder)]
    return max(above, key=lambda each: (each in _names or each.exist, each.folder), default=found)
