import ipywidgets

from jlink.core.errors import JlinkError
from jlink.widgets.base import View
from jlink.widgets.charts import Chart, Cutoff, Points


class ToyView(View):
    def __init__(self, result):
        super().__init__(result)
        self.cutoff = ipywidgets.FloatSlider(10, description="Cutoff")
        self.spare = ipywidgets.Button()
        self.plot = self.chart(on_brush=print)
        self.pages = self.tabs(
            {"First": lambda: self.plot, "Second": lambda: self.chart(Chart(title="Second"))}
        )
        self.watch(self.cutoff, self.refresh)
        self.body(self.cutoff, self.pages)
        self.refresh()

    def refresh(self):
        if self.cutoff.value > 90:
            raise JlinkError("<too> high")
        values = self.result.values
        self.plot.draw(Chart([Points(values, values), Cutoff("cut", self.cutoff.value)]))


view = ToyView
