"""Counting a cell once where several of a case's images show it."""

from collections.abc import Container
from functools import partial

import numpy as np

from smearscan.app.case.reader import Case
from smearscan.pipelines.same_cells import Picture, find_same_cells


def seen_again(case: Case, left_out: Container[str] = ()) -> dict[int, int]:
    """Each surplus observation of a counted cell, with the one that stands for it.

    That is one that a person changed or saw, or else the farthest from its picture's edge. What a
    person changed is never surplus. The images named in `left_out` are not compared.
    """
    objects = case.objects().query("machine_reject_reason != 'cut' and not added")
    places_px = (objects[["x_px", "y_px"]].to_numpy(float) + 0.5) @ np.array([1, 1j])
    pictures, room_um = [], np.zeros(len(objects))
    rows_of = objects.groupby("field").indices
    # In the order of their names, so that the order in which they were read has no say.
    for field_id, record in sorted(case.fields().items(), key=lambda item: item[1].key):
        if field_id in rows_of and record.image not in left_out:
            rows, load = rows_of[field_id], partial(case.preview, field_id)
            size_um = complex(record.width_px, record.height_px) * record.pixel_um
            ids, places_um = objects.index.to_numpy()[rows], places_px[rows] * record.pixel_um
            pictures.append(picture := Picture(record.image, size_um, ids, places_um, load))
            room_um[rows] = picture.room_um(places_um)
    counted = objects.assign(room_um=room_um).query("machine_reject_reason == ''")
    best_first = counted.sort_values(["corrected", "shown", "room_um", "image"], ascending=False)
    rank = {key: place for place, key in enumerate(best_first.index.tolist())}
    corrected, again = set(counted.index[counted["corrected"]]), dict[int, int]()
    for group in find_same_cells(pictures):
        same = sorted(group & rank.keys(), key=rank.__getitem__)
        again |= {key: same[0] for key in same[1:] if key not in corrected}
    return again
