"""One row an object, rejected ones too."""

from pathlib import Path

import numpy as np

from smearscan.app.exports.source import Source

FIRST_COLUMNS = (
    *("image", "x_px", "y_px", "x_um", "y_um"),
    *("accepted", "reject_reason", "label", "confidence", "dna_c"),
)
FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"


def write(source: Source, path: Path) -> None:
    table = source.table
    origins = [source.fields[field_id].origin_px for field_id in table["field"]]
    table = table.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *table.columns])))
    table[["x_px", "y_px"]] += np.reshape(origins, (-1, 2))
    table = table.assign(slide_id=source.identifiers.slide_id, simulated=source.simulated)
    for name in table.select_dtypes("str"):
        table[name] = table[name].str.replace(FORMULA, r"'\1", regex=True)
    for name in table.select_dtypes(bool):
        table[name] = np.where(table[name], "true", "false")
    table.to_csv(path, encoding="utf-8", lineterminator="\r\n")
