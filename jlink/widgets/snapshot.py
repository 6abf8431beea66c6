"""What a saved notebook keeps of a view: a second output, with its summary and picture as they last stood."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO
from uuid import uuid4

from IPython.display import display

from jlink.widgets.charts import Chart

# With no kernel, JupyterLab shows an error in the widget's place, just above this output.
HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child .jl-snapshot):not(:has(.jl-view)) { display: none }"
)


class Snapshot:
    def __init__(self) -> None:
        self.id = f"jl-{uuid4().hex}"
        self._shown: tuple[str, list[Chart]] | None = None

    @property
    def style(self) -> str:
        """For the live widget to carry: wherever that is drawn, the snapshot is hidden."""
        return f".{self.id}, .jp-OutputArea-child:has(.{self.id}) {{ display: none !important }}"

    @property
    def is_shown(self) -> bool:
        return self._shown is not None

    def show(self, summary: str, charts: Sequence[Chart], update: bool = False) -> None:
        if update and self._shown == (summary, list(charts)):
            return
        self._shown, bundle, image = (summary, list(charts)), {"text/plain": summary}, ""
        if charts:
            bundle["image/png"] = b64encode(_small_png(charts)).decode()
            titles = escape("; ".join(chart.title for chart in charts if chart.title))
            image = f'<img alt="{titles}" src="data:image/png;base64,{bundle["image/png"]}">'
        bundle["text/html"] = (
            f'<div class="jl-snapshot {self.id}"><style>{HIDE_DEAD_WIDGET}</style>'
            f'<pre style="white-space: pre-wrap; word-break: normal">{escape(summary)}</pre>{image}</div>'
        )
        display(bundle, raw=True, display_id=self.id, update=update)


def _small_png(charts: Sequence[Chart]) -> bytes:
    """In 256 colours, for a third of the size: the output holds it twice, for viewers with and without HTML."""
    from PIL import Image

    from jlink.charts.static import picture

    output = BytesIO()
    image = Image.open(BytesIO(picture(charts))).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(output, "png")
    return output.getvalue()
