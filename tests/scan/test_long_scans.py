import gc
from dataclasses import replace

from smearscan.app.case import index
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.recorder import Recorder
from smearscan.app.engine.worker import Worker
from smearscan.pipelines.registry import choose_recipe
from tests.store.cases import case_info, cell, draw, record


def test_a_running_scan_keeps_no_fields_record(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "FIELDS_A_READ", 2)
    keys = [f"unkept-{number}" for number in range(4)]

    def packed(number):
        field, found = record(keys[number], 90.0 * number, features={"n": number}), [cell(99, 99)]
        return pack_field(field, draw(field, found), found, 4.0, False)

    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        for sitting in ((0, 1, 2), (3,)):
            recorder = Recorder(writer, writer.case.rules(), lambda _: None, True, True)
            for number in sitting:
                recorder.store(packed(number))
            recorder.report_result()
        gc.collect()
        assert not [x for x in gc.get_objects() if type(x) is FieldRecord and x.key in keys]
        assert recorder.features == {key: {"n": number} for number, key in enumerate(keys)}
        assert [each.key for _, each in writer.case.read_fields()] == keys


def test_a_workers_copy_shares_its_protocol_only_with_the_same_recipe_and_model(monkeypatch):
    monkeypatch.setattr("smearscan.app.engine.worker._built", {})
    monkeypatch.setattr(Worker, "_build", lambda _: (object(), None))
    worker = Worker(choose_recipe("dna"), b"one")
    assert replace(worker, single_cell=True).protocol is worker.protocol
    for other in ({"recipe": choose_recipe("blood")}, {"model": b"two"}, {"recorded_model": {}}):
        assert replace(worker, **other).protocol is not worker.protocol
