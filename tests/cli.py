"""Run the command line in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from smearscan.app.cli import main


def run(*args):
    """The exit status, stdout and stderr of `smearscan ARGS`."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    argv = ["smearscan", *map(str, args)]
    with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as leaving:
            code = leaving.code or 0
    if isinstance(code, str):
        return 1, out.getvalue(), err.getvalue() + code
    return code, out.getvalue(), err.getvalue()
