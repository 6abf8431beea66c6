"""Real JupyterLab in headless Chromium: one server for the test session, a page for each test."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 240  # seconds; the machine may be busy compiling
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
# bqplot logs these while it lays out a figure in a hidden tab.
HARMLESS = re.compile(r"attribute (width|height): A negative value is not valid")
NOTEBOOK = "window.jupyterapp.shell.currentWidget"
# bqplot lays a figure out only while it is on screen, and 0.3 s after it comes into view.
DRAWN = """chart => {
  const plot = chart.querySelector('.plotarea_background'), place = chart.getBoundingClientRect();
  const spare = place.right - plot.getBoundingClientRect().right;
  return chart.querySelector('.line, .dot') && getComputedStyle(plot).visibility === 'visible'
    && spare > 15 && spare < 40;
}"""
TICKS = """chart => {
  const plot = chart.querySelector('.plotarea_background').getBoundingClientRect(), found = [[], []];
  for (const tick of chart.querySelectorAll('.tick')) {
    const line = tick.querySelector('line'), {left, top} = line.getBoundingClientRect(), y = line.hasAttribute('x2');
    found[+y].push([y ? plot.bottom - top : left - plot.left, tick.textContent.replace(/[\\u200b\\u200c]/g, '')]);
  }
  return found;
}"""
# The kernel's own status says nothing of the requests that are still on their way, or in its queue.
COUNT_REQUESTS = f"""() => {{
  const waiting = window.unanswered = new Set(), kernel = {NOTEBOOK}.sessionContext.session.kernel;
  kernel.anyMessage.connect((_, {{direction, msg}}) => {{
    if (direction === 'send' && ['comm_msg', 'execute_request'].includes(msg.header.msg_type))
      waiting.add(msg.header.msg_id);
    else if (msg.content.execution_state === 'idle') waiting.delete(msg.parent_header.msg_id);
  }});
}}"""
AT_REST = """() => !window.unanswered.size && !document.querySelector('.jl-busy')
  && ![...document.querySelectorAll('.jp-OutputArea-output')].some(
       output => output.textContent.startsWith('Loading widget'))
  && [...document.querySelectorAll('.jl-chart')].every(
       chart => !chart.offsetParent || chart.querySelector('.axis') && chart.querySelector('button'))"""
CUT_OFF = """() => [...document.querySelectorAll('.jl-view :is(.widget-box, .jl-table):not(.jl-chart, .jl-records)')]
  .filter(box => box.offsetParent && box.scrollWidth > box.clientWidth + 3).map(box => box.innerText.slice(0, 40))"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def open_jupyter(folder, chromium):
    root, runtime, token = folder / "notebooks", folder / "runtime", secrets.token_hex(16)
    root.mkdir()
    for plugin, values in SETTINGS.items():
        path = folder / "settings" / (plugin.replace(":", "/") + ".jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = {
        "JUPYTER_RUNTIME_DIR": runtime,
        "JUPYTER_CONFIG_DIR": folder / "config",
        "JUPYTER_DATA_DIR": folder / "data",
        "JUPYTERLAB_SETTINGS_DIR": folder / "settings",
        "JUPYTERLAB_WORKSPACES_DIR": folder / "workspaces",
        "IPYTHONDIR": folder / "ipython",
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += [f"--ServerApp.root_dir={root}", "--LabApp.extension_manager=readonly"]
    options += ["--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    environment = os.environ | {name: str(path) for name, path in places.items()} | {"JUPYTER_TOKEN": token}
    with open(folder / "server.log", "w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        yield Jupyter(_address(server, folder), token, root, chromium)
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _address(server, folder):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"http://127\.0\.0\.1:[1-9]\d*", (folder / "server.log").read_text()):
            return found[0]
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start:\n" + (folder / "server.log").read_text())


class Jupyter:
    def __init__(self, address, token, root, chromium):
        self.address, self.token, self.root, self.chromium = address, token, root, chromium
        self.numbers = count()

    @contextmanager
    def page(self):
        # Started for each test: Playwright's event loop would otherwise be running in the tests that follow.
        with sync_playwright() as playwright:
            expect.set_options(timeout=PATIENCE * 1000 / 2)
            browser = playwright.chromium.launch(executable_path=self.chromium, args=CHROMIUM_FLAGS)
            with browser:
                yield from self._lab(browser)

    def _lab(self, browser):
        context = browser.new_context(viewport={"width": 1280, "height": 1400})
        context.set_default_timeout(PATIENCE * 1000)
        folder = self.root / f"test{next(self.numbers)}"
        folder.mkdir()
        try:
            yield Lab(self, context.new_page(), folder)
        finally:
            for page in context.pages:
                page.close()
            sessions, headers = f"{self.address}/api/sessions", {"Authorization": f"token {self.token}"}
            for session in context.request.get(sessions, headers=headers).json():
                context.request.delete(f"{sessions}/{session['id']}", headers=headers)
            context.close()


class Lab:
    """`page` is Playwright's; `folder` is the kernel's working folder; `errors` are the console's."""

    def __init__(self, jupyter, page, folder):
        self.jupyter, self.page, self.folder, self.errors = jupyter, page, folder, []
        page.on("console", lambda message: message.type == "error" and self._log(message.text))
        page.on("pageerror", lambda error: self._log(error.stack or str(error)))

    def _log(self, text):
        if not HARMLESS.search(text):
            self.errors.append(text)

    def open(self, *cells, notebook=None):
        """Open a new notebook of these cells, or a copy of the one at the path `notebook`."""
        new = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        content = nbformat.read(notebook, 4) if notebook else new
        content.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(content, self.folder / "test.ipynb")
        name, jupyter = self.folder.name, self.jupyter
        self.page.goto(
            f"{jupyter.address}/lab/workspaces/{name}/tree/{name}/test.ipynb?token={jupyter.token}"
        )
        self._wait_for_kernel()
        self.page.evaluate("window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.errors.clear()  # JupyterLab's own, from starting up
        return self

    def _wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(
            f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle'"
        )
        self.page.evaluate(COUNT_REQUESTS)

    def command(self, name, **arguments):
        script = "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def run(self, cell=None):
        """Run every cell, or the one at this position; fail if one raises; wait for the widgets."""
        if cell is not None:
            self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {cell}")
        self.command("notebook:run-all-cells" if cell is None else "notebook:run-cell")
        self.wait()
        outputs = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])")
        for output in outputs:
            assert output["output_type"] != "error", "\n".join(output["traceback"])
            assert "UsageError" not in str(output.get("text", "")), output["text"]
        return self

    def wait(self):
        """Until the kernel has answered everything, every widget is drawn and the page has stopped changing."""
        before, deadline = None, time.monotonic() + PATIENCE
        while True:
            self.page.wait_for_function(AT_REST)
            if (now := self.page.locator(".jp-Notebook").inner_html()) == before:
                return
            assert time.monotonic() < deadline, "the page keeps changing"
            before = now
            self.page.wait_for_timeout(500)

    def restart_kernel(self):
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel().then(() => null)")
        self._wait_for_kernel()

    def reopen(self):
        """Save the notebook, shut its kernel down, and open it afresh."""
        self.saved()
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown().then(() => null)")
        self.page.reload()
        self._wait_for_kernel()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def saved(self):
        """Save the notebook, and return the file's text."""
        self.page.evaluate(f"{NOTEBOOK}.context.save().then(() => null)")
        return (self.folder / "test.ipynb").read_text("utf-8")

    def view(self, index=-1):
        """A jlink widget, as a Playwright locator."""
        return self.page.locator(".jl-view:not(.jl-view .jl-view)").nth(index)

    def reading(self, index=-1):
        return self.view(index).locator(".jl-reading").first

    def chart(self, title="", view=-1):
        """The first visible chart with this text in its title or legend."""
        return self.view(view).locator(".jl-chart:visible").filter(has_text=title).first

    def expect_drawn(self, view=-1):
        """Scroll to each of a widget's charts, and wait until it has marks and fills its place."""
        charts = self.view(view).locator(".jl-chart:visible").all()
        assert charts
        for chart in charts:
            chart.scroll_into_view_if_needed()
            self.page.wait_for_function(DRAWN, arg=chart.element_handle())

    def points(self, chart):
        return chart.locator(".dot:not([style*='--jl-handle'])")

    def handles(self, chart):
        """The cutoffs' handles, in the order of the chart's marks."""
        return chart.locator(".dot[style*='--jl-handle']")

    def click(self, target):
        """Click where the target is, as a mouse does, whatever lies over it."""
        self.page.mouse.click(*self._spot(target))
        self.wait()

    def drag(self, target, right, down=0):
        x, y = self._spot(target)
        self._sweep((x, y), (x + right, y + down))

    def brush(self, chart, start, end):
        """Drag between two places, each given as shares of the plot's width and height from its top left."""
        area = chart.locator(".plotarea_background")
        self._sweep(self._spot(area, *start), self._spot(area, *end))

    def slide(self, description, share, view=-1):
        """Drag the slider with this description to a share of its track."""
        slider = self.view(view).locator(".widget-slider:visible").filter(has_text=description).first
        self._sweep(
            self._spot(slider.locator(".noUi-handle").first), self._spot(slider.locator(".noUi-base"), share)
        )

    def type(self, description, text, view=-1):
        """Type into the box of the number with this description, and press Enter."""
        box = self.view(view).locator(".jl-typed:visible").filter(has_text=description).first.locator("input")
        box.fill(text)
        box.press("Enter")
        self.wait()

    def ticks(self, chart):
        """The texts of the ticks along x and along y, each by its distance in pixels from the origin."""
        chart.scroll_into_view_if_needed()
        self.page.wait_for_function(DRAWN, arg=chart.element_handle())
        return [dict(sorted(map(tuple, axis))) for axis in chart.evaluate(TICKS)]

    def cut_off(self):
        """The texts of what does not fit its place. Tables of records may scroll, for they have any width."""
        return self.page.evaluate(CUT_OFF)

    def tab(self, title, view=-1):
        self.view(view).locator(".lm-TabBar-tab").filter(has_text=title).first.click()
        self.wait()

    def _spot(self, target, across=0.5, down=0.5):
        target.scroll_into_view_if_needed()
        if chart := target.evaluate_handle("target => target.closest('.jl-chart')").as_element():
            self.page.wait_for_function(DRAWN, arg=chart)  # until then, its marks are not where they will be
        box = target.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def _sweep(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()
        self.wait()

    def screenshot(self, path, view=-1, dark=False, width=1280):
        """A picture of one widget, in a window of this width."""
        theme = "JupyterLab Dark" if dark else "JupyterLab Light"
        self._theme(theme)
        height = max(1400, int(self.view(view).bounding_box()["height"] * 1.6) + 300)
        self.page.set_viewport_size({"width": width, "height": height})
        self.view(view).scroll_into_view_if_needed()
        self.wait()
        self.view(view).screenshot(path=path)
        self._theme("JupyterLab Light")  # the setting would outlive this page

    def _theme(self, name):
        if self.page.evaluate("document.body.dataset.jpThemeName") != name:
            self.command("apputils:change-theme", theme=name)
            self.page.wait_for_function("name => document.body.dataset.jpThemeName === name", arg=name)
            self.page.locator("#jupyterlab-splash").wait_for(state="detached")
