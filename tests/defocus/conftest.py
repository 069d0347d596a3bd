import pytest

from tests.cli import run

SMALL = "Clock=virtual", "Width=680", "Height=512", "PixelUm=0.36", "BarePatches=0"


@pytest.fixture(scope="session")
def gold_files(tmp_path_factory):
    """Two simulated slides. The pixels are twice the stated size, which misleads the network."""
    folder, files = tmp_path_factory.mktemp("gold"), []
    chosen = [word for each in SMALL for word in ("--set", f"Simulator.{each}")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SMEARSCAN_HOME", str(folder))
        for seed in (1, 2):
            files.append(folder / f"slide {seed}.npz")
            given = "--instrument", "demo", "--nuclei", 20, "--seed", seed, "--out", files[-1]
            code, _, err = run("calibrate", "defocus", *given, *chosen)
            assert code == 0, err
    return files
