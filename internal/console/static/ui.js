// The parts that screens are made of. lit-html puts every value in as text, never as markup.
import { html, nothing } from "./vendor/lit-html.js";
import { mayChange, query } from "./api.js";
import { count, span, words } from "./format.js";

export { html, nothing };

export const link = (screen, params = {}) => `#/${screen}${query(params)}`;
export const note = (text) => html`<p class="note">${text}</p>`;
export const alert = (text) => html`<p class="alert" role="alert">${text}</p>`;

const tones = {
  good: ["open", "confirmed", "paid"],
  warn: ["paused", "queued", "watching"],
  bad: ["failed", "rejected"],
  info: ["sold_out", "upcoming"],
};

export const pill = (text, tone = Object.keys(tones).find((name) => tones[name].includes(text)) ?? "") =>
  html`<span class="pill ${tone}">${words(text)}</span>`;

export const button = (label, onClick, kind = "") => html`<button type="button" class=${kind} @click=${onClick}>${label}</button>`;

// action is a button that changes something, which a viewer does not get.
export const action = (...args) => (mayChange() ? button(...args) : nothing);

export const heading = (title, tools) => html`<header class="heading"><h1>${title}</h1><div class="tools">${tools}</div></header>`;

// shown draws live figures. Stale ones stay, greyed, under their age.
export function shown(live, view) {
  if (live.data === undefined) return live.error ? alert(live.error.message) : note("Loading…");
  return html`
    ${live.stale ? html`<p class="age">Stale for ${span(live.ageSeconds)}. ${live.error?.message}</p>` : nothing}
    <div class="figures ${live.stale ? "stale" : ""}">${view(live.data)}</div>`;
}

export const card = (title, body, tools) => html`
  <section class="card">
    ${title ? html`<header><h2>${title}</h2><div class="tools">${tools}</div></header>` : nothing}
    ${body}
  </section>`;

// A column is [title, cell of a row, class]. On a phone, a table of many columns becomes a list of labelled rows.
export function table(rows, columns, empty) {
  if (rows.length === 0) return note(empty);
  return html`
    <table class=${columns.length > 3 ? "folds" : ""}>
      <thead><tr>${columns.map(([title, , kind]) => html`<th class=${kind ?? ""}>${title}</th>`)}</tr></thead>
      <tbody>
        ${rows.map((row) => html`<tr>${columns.map(([title, cell, kind]) => html`<td class=${kind ?? ""} data-title=${title}>${cell(row)}</td>`)}</tr>`)}
      </tbody>
    </table>`;
}

export const facts = (pairs) => html`<dl class="facts">${pairs.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;

// bars draws {name, value, of, text} rows.
export const bars = (rows, tone = "") => html`
  <div class="bars ${tone}">
    ${rows.map(({ name, value, of, text = count(value) }) => html`
      <span>${name}</span><progress aria-label=${name} max=${Math.max(of, 1)} value=${value}></progress><b>${text}</b>`)}
  </div>`;

// search is a form of one field, which goes into the address so that it can be shared.
export function search(screen, label, value = "") {
  const submit = (event) => {
    event.preventDefault();
    location.hash = link(screen, { q: event.target.q.value.trim() });
  };
  return html`
    <form class="search" role="search" @submit=${submit}>
      <input name="q" type="search" aria-label=${label} placeholder=${label} .value=${value} autocomplete="off">
      <button>Find</button>
    </form>`;
}

let toastTimer;

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 6000);
}
