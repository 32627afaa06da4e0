// Gives the point at which to click an element, or null while it cannot be clicked. A redraw may move the element
// before the mouse gets there, so until aim.lower() the page hears nothing of a click that would land elsewhere.
((element) => {
  const usable = () => element?.checkVisibility() && !element.matches(":disabled, [aria-disabled=true]");
  if (!usable()) return null;

  const guard = new AbortController();
  let strayed = false, landed = false;
  for (const type of ["mousedown", "mouseup", "click"]) {
    addEventListener(type, (event) => {
      strayed ||= !usable() || !element.contains(event.target);
      landed = type === "click" && !strayed;
      if (landed) guard.abort();
      if (!strayed) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }, { capture: true, signal: guard.signal });
  }
  window.aim = { lower: () => guard.abort(), missed: () => !landed };

  element.scrollIntoView({ block: "center", behavior: "instant" });
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
})
