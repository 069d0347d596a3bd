from benchmarks.wrong_inputs import dna as inputs
from tests.dna.test_preconditions import checks


def test_real_blood_and_pap_fail_and_real_nuclei_on_glass_pass(real_data):
    kinds = list(inputs.real_kinds(real_data))
    found = {kind.name: inputs.outcome(checks(kind.fields())) for kind in kinds}
    assert found == {kind.name: kind.expected for kind in kinds}
