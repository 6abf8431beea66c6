// The strip above a chart: its title, its legend, and buttons that download its picture.
function render({ model, el }) {
  el.classList.add("jl-caption");
  const text = el.appendChild(document.createElement("div"));
  const update = () => (text.innerHTML = model.get("html"));
  update();
  model.on("change:html", update);

  let waiting = false; // the same chart may be shown twice; only the one clicked downloads
  for (const format of ["png", "svg"]) {
    const button = el.appendChild(document.createElement("button"));
    button.textContent = format.toUpperCase();
    button.title = `Save this chart as ${button.textContent}`;
    button.onclick = () => {
      waiting = true;
      model.send({ format });
    };
  }
  model.on("msg:custom", ({ filename }, buffers) => {
    if (!waiting) return;
    waiting = false;
    const href = URL.createObjectURL(new Blob(buffers));
    Object.assign(document.createElement("a"), { href, download: filename }).click();
    URL.revokeObjectURL(href);
  });

  // A brush covers the points and swallows their clicks, so hand each to the point beneath.
  const passClick = (event) => {
    if (!el.parentElement?.contains(event.target) || !event.target.closest(".selector")) return;
    const beneath = document.elementsFromPoint(event.clientX, event.clientY);
    beneath.find((node) => node.matches(".dot"))?.dispatchEvent(new MouseEvent("click", event));
  };
  document.addEventListener("click", passClick, true);
  return () => document.removeEventListener("click", passClick, true);
}

// bqplot tells the kernel whenever the mouse meets or leaves a dot, and a drag would wait behind that.
function hush(event) {
  if (event.target.closest?.(".jl-chart .object_grp")) event.stopPropagation();
}

function initialize() {
  const listening = new AbortController(), options = { capture: true, signal: listening.signal };
  for (const kind of ["mouseover", "mouseout"]) document.addEventListener(kind, hush, options);
  return () => listening.abort();
}

export default { initialize, render };
