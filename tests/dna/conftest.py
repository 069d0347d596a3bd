import pytest

from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna.analysis import DnaAnalyser


@pytest.fixture(scope="session")
def analyse():
    def findings(field, **settings):
        return DnaAnalyser(DnaImaging(**settings)).analyse(field).findings

    return findings
