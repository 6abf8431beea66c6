// A card that takes keys. The kernel writes its HTML; a key, or the button for it, is sent back.
function render({ model, el }) {
  el.classList.add("jl-desk");
  el.tabIndex = 0;
  el.dataset.lmSuppressShortcuts = "true"; // or "m" would turn the cell into Markdown

  const send = (key) => {
    const values = (selector) => [...el.querySelectorAll(selector)].map((input) => input.value);
    const [ticked, typed] = [values("input:checked").map(Number), values("input[type=text], select")];
    model.send({ key, ticked, typed, card: el.firstElementChild?.dataset.card });
    el.focus({ preventScroll: true });
  };
  el.addEventListener("click", (event) => {
    const key = event.target.closest("button[data-key]")?.dataset.key;
    // The second click of a double-click would fall on the next card, before anyone has read it.
    if (key && (event.detail < 2 || key.startsWith("arrow"))) send(key);
  });
  el.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const offered = [...el.querySelectorAll("button[data-key]")].some((button) => button.dataset.key === key);
    const typing = event.target.matches("input[type=text], select");
    if (!offered || typing !== (key === "enter") || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) send(key);
  });
  return follow(model, (html) => (el.innerHTML = html));
}

export default { render };
