// The one way to change something: say what it will touch, ask, and show how it went.
import { render } from "./vendor/lit-html.js";
import { fieldView, readForm } from "./fields.js";
import { refreshAll } from "./live.js";
import { alert, html, nothing, toast } from "./ui.js";

// ask opens a dialog. Without run it only shows its body.
//
// run gets {values, changed, progress, signal}, and returns the words for its success. changed holds only what
// the operator edited, so that saving does not undo what a colleague set meanwhile. signal says to stop early.
export function ask({ title, body, fields = [], values = {}, verb, danger = false, stoppable = false, run }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const state = { values, busy: false, error: "", progress: null };
  let stop;

  function draw(change) {
    Object.assign(state, change);
    render(html`
      <form @submit=${submit} @input=${echo}>
        <h2>${title}</h2>
        <div class="body">
          ${body}
          ${fields.length ? html`<div class="fields">${fields.map((field) => fieldView(field, values, state.values))}</div>` : nothing}
        </div>
        ${state.progress ? html`<progress aria-label="Progress" max=${state.progress.of} value=${state.progress.done}></progress><p role="status">${state.progress.text}</p>` : nothing}
        ${state.error ? alert(state.error) : nothing}
        <footer>
          <button type="button" ?autofocus=${fields.length === 0} ?disabled=${state.busy && !stoppable} @click=${leave}>
            ${state.busy && stoppable ? "Stop" : run ? "Go back" : "Close"}
          </button>
          ${run ? html`<button class=${danger ? "danger solid" : "solid"} ?disabled=${state.busy}>${state.busy ? "Working…" : verb}</button>` : nothing}
        </footer>
      </form>`, dialog);
  }

  const read = () => readForm(dialog.querySelector("form"), fields);

  function echo() {
    try {
      draw({ values: read() });
    } catch {
      // A line that is half typed is no error yet.
    }
  }

  function leave(event) {
    event.preventDefault();
    if (state.busy) stop.abort();
    else dialog.close();
  }

  async function submit(event) {
    event.preventDefault();
    stop = new AbortController();
    try {
      const now = read();
      const changed = Object.fromEntries(Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(first[name])));
      draw({ busy: true, error: "" });
      toast(await run({ values: now, changed, progress: (progress) => draw({ progress }), signal: stop.signal }));
      dialog.close();
    } catch (error) {
      draw({ busy: false, error: error.message });
    }
    refreshAll();
  }

  draw();
  const first = read();
  dialog.classList.toggle("wide", fields.length > 6);
  dialog.ariaLabel = title;
  dialog.addEventListener("cancel", leave);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.showModal();
}

// prepared is for a dialog that must read something before it can say what it will touch.
export const prepared = (open) => (...args) => open(...args).catch((error) => ask({ title: "That did not work", body: alert(error.message) }));
