// Installed before JupyterLab loads. Counts what the kernel sends, and times an input until its last repaint.
(() => {
  const QUIET = 50; // ms without a change, once the kernel has answered and no timer is waiting
  const LONGEST_DEBOUNCE = 400; // bqplot lays a figure out again 300 ms after some changes
  const { setTimeout, clearTimeout } = window;
  const requests = new Set(), timers = new Set();
  const busy = document.getElementsByClassName("jl-busy");
  let now = {}, stirred = 0, painting = false;

  window.WebSocket = class extends WebSocket {
    constructor(url, ...rest) {
      super(url, ...rest);
      if (String(url).includes("/api/kernels/"))
        this.addEventListener("message", ({ data }) => (now.bytes += data.byteLength ?? new Blob([data]).size));
    }
  };
  window.setTimeout = (callback, delay, ...rest) => {
    const id = setTimeout(() => (timers.delete(id), callback(...rest)), delay);
    if (!(delay > LONGEST_DEBOUNCE)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => (timers.delete(id), clearTimeout(id));

  for (const kind of ["mousemove", "mouseup", "mousedown"])
    window.addEventListener(kind, (event) => (now.input ??= event.timeStamp), true);

  function heard(_, { msg, direction }) {
    const kind = msg.header.msg_type;
    if (direction === "send" && (kind === "comm_msg" || kind === "execute_request")) {
      requests.add(msg.header.msg_id);
      now.input ??= performance.now();
      now.asked = true;
    } else if (msg.content.execution_state === "idle" && requests.delete(msg.parent_header.msg_id)) {
      now.kernel ??= performance.now() - now.input;
    }
    stirred = performance.now();
  }

  const isChange = ({ type, target, attributeName, oldValue, addedNodes: added, removedNodes: removed }) =>
    type === "childList"
      ? added.length !== removed.length || [...added].some((node, at) => !node.isEqualNode(removed[at]))
      : type === "characterData" || target.getAttribute(attributeName) !== oldValue;
  const isWorking = (view) => getComputedStyle(view, "::after").content.includes("Working");

  function changed(records) {
    if (painting || !records.some(isChange)) return;
    painting = true;
    requestAnimationFrame(() => {
      // A message posted from a frame's callback arrives once that frame has been laid out and painted.
      const { port1, port2 } = new MessageChannel();
      const working = [...busy].some(isWorking);
      painting = false;
      port1.onmessage = () => {
        stirred = performance.now();
        now.painted = stirred - now.input;
        if (working) now.working ??= now.painted;
      };
      port2.postMessage(null);
    });
  }

  window.stopwatch = {
    watch(notebook) {
      notebook.sessionContext.session.kernel.anyMessage.connect(heard);
      const options = { subtree: true, childList: true, characterData: true, attributeOldValue: true };
      new MutationObserver(changed).observe(notebook.content.widgets[0].outputArea.node, options);
    },
    start() {
      now = { bytes: 0, asked: false };
    },
    async stop(quiet = QUIET) {
      stirred = performance.now();
      const patience = () => (timers.size ? Math.max(quiet, LONGEST_DEBOUNCE) : quiet);
      while (requests.size || painting || busy.length || performance.now() - stirred < patience())
        await new Promise((resolve) => setTimeout(resolve, 10));
      return now;
    },
  };
})();
