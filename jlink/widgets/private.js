// Calls `show` with the widget's HTML, which comes in messages and so is no part of its state.
function follow(model, show) {
  const receive = ({ html }) => show(html);
  model.on("msg:custom", receive);
  model.send({ ready: true });
  return () => model.off("msg:custom", receive);
}
