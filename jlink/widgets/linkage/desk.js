// A card that takes keys. The kernel writes its HTML; a key, or the button for it, is sent back.
function render({ model, el }) {
  el.classList.add("jl-desk");
  el.tabIndex = 0;
  el.dataset.lmSuppressShortcuts = "true"; // or "m" would turn the cell into Markdown
  const update = () => (el.innerHTML = model.get("html"));
  update();
  model.on("change:html", update);

  const send = (key) => {
    const ticked = [...el.querySelectorAll("input:checked")].map((box) => Number(box.value));
    model.send({ key, ticked, card: el.firstElementChild?.dataset.card });
    el.focus({ preventScroll: true });
  };
  el.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-key]");
    if (button) send(button.dataset.key);
  });
  el.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const offered = [...el.querySelectorAll("button[data-key]")].some((button) => button.dataset.key === key);
    if (!offered || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) send(key);
  });
}

export default { render };
