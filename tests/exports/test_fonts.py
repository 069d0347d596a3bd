import shutil
from contextlib import closing
from pathlib import Path

import matplotlib
import pypdfium2
import pytest
import typst
from matplotlib.ft2font import FT2Font

from smearscan.app.exports.typesetting import typeset
from smearscan.configs.errors import UserError
from tests.exports.test_report import UNASSIGNED

OWN = ["Ольга", "Nguyễn", "Ωμέγα", "გიორგი", "Արամ", "Müller"]
FOREIGN = ["王小明", "김민수", "さくら", "ሰላም", "สมชาย", "श्रीकृष्ण", "শ্রীমতী", "முருகன்", "မြင့်", "ស្រី"]
FONTS = typst.Fonts


@pytest.fixture
def printed(tmp_path):
    template = tmp_path / "name.typ"
    template.write_text(
        '#import "style.typ": fonts\n#text(font: fonts, json("report.json").name)', "utf-8"
    )
    return lambda name: typeset(template, {"name": name}, {})


def text_in(pdf):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return document[0].get_textpage().get_text_bounded()


def only_system_fonts_in(folder, monkeypatch):
    """Gives a list that says of each load of fonts whether it took in the system's."""
    loads = []

    def load(system, embedded, paths):
        loads.append(system)
        return FONTS(False, embedded, [*paths, folder] if system else paths)

    monkeypatch.setattr(typst, "Fonts", load)
    return loads


@pytest.fixture(scope="module")
def system_letters():
    paths = {
        font.path for font in FONTS(True, False, []).fonts() if "LastResort" not in font.family
    }
    return {chr(code) for path in paths for code in FT2Font(path).get_charmap()}


def test_most_alphabets_print_without_a_look_at_the_system(printed, tmp_path, monkeypatch):
    loads = only_system_fonts_in(tmp_path, monkeypatch)
    text = text_in(printed(" ".join([*OWN, "محمد", "שרה"])))
    assert all(name in text for name in OWN) and set("محمدשרה") <= set(text)
    assert loads == [False]


@pytest.mark.parametrize("name", FOREIGN)
def test_another_script_prints_wherever_the_system_has_a_font(printed, system_letters, name):
    if set(name) <= system_letters:
        assert name[0] in text_in(printed(name))
    else:
        with pytest.raises(UserError, match="Install a font"):
            printed(name)


def test_without_a_font_the_error_names_the_letter(printed, tmp_path, monkeypatch):
    only_system_fonts_in(tmp_path, monkeypatch)
    with pytest.raises(UserError, match=r'no font on this computer has "好".*On Windows'):
        printed("Schön. 好")


def test_a_system_font_of_boxes_is_never_printed(printed, tmp_path, monkeypatch):
    boxes = list(Path(matplotlib.get_data_path()).rglob("LastResort*"))
    if not boxes:
        pytest.skip("this matplotlib has no font of boxes to stand in for the system's")
    shutil.copy(boxes[0], tmp_path)
    only_system_fonts_in(tmp_path, monkeypatch)
    for name in ("好", UNASSIGNED):
        with pytest.raises(UserError, match="Install a font"):
            printed(name)


def test_an_urdu_name_is_set_in_one_font_so_that_its_letters_join(printed):
    if "Noto Sans Arabic" not in FONTS(True, False, []).families():
        pytest.skip("the system has no Noto Sans Arabic")
    pdf = printed("ٹھاکرے")
    assert b"NotoSansArabic" in pdf and b"DejaVu" not in pdf
