"""Read a report back."""

from contextlib import closing

import pypdfium2


def text_of(path):
    with closing(pypdfium2.PdfDocument(path)) as document:
        assert len(document) <= 2
        return " ".join(
            " ".join(page.get_textpage().get_text_bounded() for page in document).split()
        )
