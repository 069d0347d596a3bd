"""tests/run.py with real virtual environments. Commands that would download are only recorded."""

import os
import shutil
import sys

import pytest

from tests import run


@pytest.fixture
def commands(monkeypatch):
    asked = []
    monkeypatch.setattr(run, "succeeds", lambda *command: asked.append(command) or True)
    return asked


def quick_copy(source, target):
    return shutil.copytree(source, target, symlinks=True, copy_function=os.link)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An environment, and a copy to restore it from, which is quicker than making another."""
    folder = tmp_path_factory.mktemp("clone é")
    run.make_environment(folder / ".venv")
    return folder / ".venv", quick_copy(folder / ".venv", folder / "copy")


@pytest.fixture
def environment(original):
    path, copy = original
    shutil.rmtree(path, ignore_errors=True)
    return quick_copy(copy, path)


@pytest.fixture
def copied_pip(original, monkeypatch):
    """A new environment gets the original's pip, which takes seconds to install."""
    (_, copy), create = original, run.venv.create

    def create_and_copy(path, with_pip, **options):
        create(path, **options)
        if with_pip:
            package = next(copy.glob("**/site-packages/pip"))
            quick_copy(package, path / package.relative_to(copy))
            shutil.copy(run.program(copy, "pip"), run.program(path, "pip"))

    monkeypatch.setattr(run.venv, "create", create_and_copy)


def link_to_nowhere(path):
    try:
        path.symlink_to(path.with_name("gone"))
    except OSError:
        pytest.skip("this account may not make symbolic links")


def test_a_whole_environment_is_kept(environment, commands):
    (environment / "kept").touch()
    run.install_python_packages(environment)
    assert (environment / "kept").exists()
    assert ".[test,cluster]" in commands[-1]
    assert not (environment / run.UNFINISHED).exists()


@pytest.mark.parametrize("part", ["pip", "python"])
def test_a_missing_program_is_noticed(environment, part):
    run.program(environment, part).unlink()
    assert not run.is_usable(environment)


def test_a_missing_pip_package_is_noticed(environment):
    shutil.rmtree(next(environment.glob("**/site-packages/pip")))
    assert not run.is_usable(environment)


def test_a_link_to_a_removed_python_is_noticed(environment):
    (python := run.program(environment, "python")).unlink()
    link_to_nowhere(python)
    assert not run.is_usable(environment)


def test_another_version_of_python_is_noticed(environment, monkeypatch):
    monkeypatch.setattr(run, "VERSION", "3.99")
    assert not run.is_usable(environment)


def test_a_copied_or_moved_clone_is_noticed(environment, tmp_path):
    elsewhere = quick_copy(environment, tmp_path / ".venv")
    assert not run.is_usable(elsewhere)
    shutil.rmtree(environment)
    assert not run.is_usable(elsewhere)


def test_an_interrupted_install_starts_afresh(environment, commands, copied_pip, monkeypatch):
    def interrupted(*_):
        (environment / "half a package").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "succeeds", interrupted)
        run.install_python_packages(environment)
    run.install_python_packages(environment)
    assert run.is_usable(environment)
    assert not (environment / "half a package").exists()


def test_an_environment_that_is_a_broken_link_is_replaced(environment, commands, copied_pip):
    shutil.rmtree(environment)
    link_to_nowhere(environment)
    run.install_python_packages(environment)
    assert run.is_usable(environment)


@pytest.mark.parametrize(("tests", "linter", "status"), [(0, 0, 0), (0, 2, 1), (3, 0, 3)])
def test_any_failure_fails_the_run_and_every_linter_is_heard(capfd, tests, linter, status):
    def saying(words, code):
        return sys.executable, "-S", "-c", f"print({words!r}.upper()); raise SystemExit({code})"

    linters = saying("first", linter), saying("second", 0)
    assert run.run_beside(saying("tests", tests), linters) == status
    out = capfd.readouterr().out
    assert out.index("TESTS") < out.index("FIRST") < out.index("SECOND")
    assert out.count("FAILED") == bool(linter)


def test_a_failure_of_either_install_ends_the_run(monkeypatch, tmp_path):
    monkeypatch.setattr(run.sys, "platform", "linux")
    monkeypatch.setattr(run.shutil, "which", lambda name: name)
    steps = "install_debian_packages", "install_python_packages"
    for failing, other in (steps, steps[::-1]):
        monkeypatch.setattr(run, failing, lambda *_, **__: sys.exit("the cause"))
        monkeypatch.setattr(run, other, lambda *_, **__: None)
        with pytest.raises(SystemExit, match="the cause"):
            run.install(tmp_path)


@pytest.fixture
def bare_debian(monkeypatch):
    monkeypatch.setattr(run, "are_installed", lambda packages: False)
    monkeypatch.setattr(run.shutil, "which", lambda name: None)


def test_without_root_or_sudo_the_packages_are_named(bare_debian, commands):
    with pytest.raises(SystemExit, match=r"needs root or sudo.*apt-get install .*libgl1.* xvfb"):
        run.install_debian_packages(is_root=False)
    assert not commands


def test_a_failing_apt_is_explained(bare_debian, monkeypatch):
    monkeypatch.setattr(run, "succeeds", lambda *command: False)
    with pytest.raises(SystemExit, match=r"could not be installed.*apt-get install"):
        run.install_debian_packages(is_root=True)


def test_root_gets_the_fonts_and_debians_missing_venv(bare_debian, commands, monkeypatch):
    monkeypatch.setattr(run.importlib.util, "find_spec", lambda name: None)
    run.install_debian_packages(is_root=True)
    wanted = {f"python{run.VERSION}-venv", "fonts-noto-core", "fonts-wqy-microhei"}
    assert wanted <= set(commands[-1]) and "sudo" not in commands[-1]
