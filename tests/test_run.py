"""tests/run.py with real virtual environments. Commands that would download are only recorded."""

import shutil

import pytest

from tests import run


@pytest.fixture
def commands(monkeypatch):
    asked = []
    monkeypatch.setattr(run, "succeeds", lambda *command: asked.append(command) or True)
    return asked


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An environment, and a copy to restore it from, which is quicker than making another."""
    folder = tmp_path_factory.mktemp("clone é")
    run.make_environment(folder / ".venv")
    return folder / ".venv", shutil.copytree(folder / ".venv", folder / "copy", symlinks=True)


@pytest.fixture
def environment(original):
    path, copy = original
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(copy, path, symlinks=True)
    assert run.is_usable(path)
    return path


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
    elsewhere = shutil.copytree(environment, tmp_path / ".venv", symlinks=True)
    assert not run.is_usable(elsewhere)
    shutil.rmtree(environment)
    assert not run.is_usable(elsewhere)


def test_an_interrupted_install_starts_afresh(environment, commands, monkeypatch):
    def interrupted(*_):
        (environment / "half a package").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "succeeds", interrupted)
        run.install_python_packages(environment)
    run.install_python_packages(environment)
    assert run.is_usable(environment)
    assert not (environment / "half a package").exists()


def test_an_environment_that_is_a_broken_link_is_replaced(tmp_path, commands):
    link_to_nowhere(tmp_path / ".venv")
    run.install_python_packages(tmp_path / ".venv")
    assert run.is_usable(tmp_path / ".venv")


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
