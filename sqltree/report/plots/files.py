"""Where a plot goes, checked before the work starts."""

import os
from abc import ABC, abstractmethod
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sqltree.model.errors import OptionError
from sqltree.scoring.output import SIGNATURE, PathLike, write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sqltree.report.plots.canvas import Plot

_SUFFIXES = (".svg", ".png", ".pdf")


class Plottable(ABC):
    @abstractmethod
    def _plot(self) -> "Plot": ...

    def plot(self, out: PathLike | None = None, *, replace: bool = False) -> "Figure":
        """The result as a matplotlib figure, written to `out` (.svg, .png or .pdf) as well if that is given."""
        need_matplotlib("A plot")
        if out is None:
            return self._plot().rendered("svg")[0]
        check_plot(out, replace)
        figure, content = self._plot().rendered(Path(out).suffix.lower()[1:])
        write_file(out, content, replace=replace)
        return figure


def need_matplotlib(what: str, otherwise: str = "") -> None:
    if find_spec("matplotlib") is None:
        raise OptionError(f"{what} needs matplotlib. Install the plot extra: pip install 'sqltree[plot]'.{otherwise}")


def check_plot(out: PathLike | None, replace: bool, source: object = None) -> None:
    if out is None:
        return
    label = f"--plot {os.fspath(out)!r}"
    if Path(out).suffix.lower() not in _SUFFIXES:
        raise OptionError(f"{label} must end in .svg, .png or .pdf.")
    need_matplotlib("--plot")
    try:
        fault = _fault(Path(out).expanduser().resolve(), replace, source)
    except OSError as error:
        fault = f"cannot be written: {error.strerror}. Choose another file."
    if fault:
        raise OptionError(f"{label} {fault}")


def _fault(path: Path, replace: bool, source: object) -> str | None:
    if not path.parent.is_dir():
        return "is in a folder that does not exist. Make the folder, or choose another."
    if not os.access(path.parent, os.W_OK) or (path.exists() and not (path.is_file() and os.access(path, os.W_OK))):
        return "cannot be written. Choose another file."
    if not path.exists():
        return None
    if isinstance(source, str | os.PathLike) and os.path.realpath(source) == str(path):
        return "is the source, which is never replaced. Choose another file."
    if not replace and (content := path.read_bytes()) and SIGNATURE.encode() not in content:
        return "exists, and sqltree did not draw it. Choose another file, or add --replace."
    return None
