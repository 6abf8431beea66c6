// An error, shown under the row of controls that was last used, or else where this widget stands.
function render({ model, el }) {
  const box = Object.assign(document.createElement("div"), { className: "jl-error", role: "alert" });
  const listening = new AbortController();
  let used = null;
  const remember = ({ target }) => {
    if (el.closest(".jl-view")?.contains(target)) used = target.closest(".widget-vbox > *");
  };
  for (const kind of ["pointerdown", "keydown"])
    document.addEventListener(kind, remember, { capture: true, signal: listening.signal });

  const stop = follow(model, (html) => {
    box.innerHTML = html;
    if (!html) return box.remove();
    if (used?.offsetParent) used.after(box);
    else el.append(box);
    box.scrollIntoView({ block: "nearest" });
  });
  return () => (stop(), listening.abort(), box.remove());
}

export default { render };
