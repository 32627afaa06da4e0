// The frame: log-in, navigation, and the status that every screen shares.
import { render } from "./vendor/lit-html.js";
import { get, mayChange, session } from "./api.js";
import { count, span } from "./format.js";
import { Live, redraw, stopAllBut } from "./live.js";
import { button, html, link, nothing, pill } from "./ui.js";
import blocks from "./screens/blocks.js";
import changes from "./screens/changes.js";
import failed from "./screens/failed.js";
import login from "./screens/login.js";
import lookup from "./screens/lookup.js";
import overview from "./screens/overview.js";
import rules from "./screens/rules.js";
import sale from "./screens/sale.js";
import sales from "./screens/sales.js";

// A screen takes the address's parameters and the status, starts its reads, and returns the function that draws it.
const screens = { overview, sales, sale, failed, rules, lookup, blocks, changes };
const tabs = { overview: "Overview", sales: "Sales", failed: "Failed", rules: "Rules", lookup: "Look up", blocks: "Blocks", changes: "Changes" };
const root = document.getElementById("app");

function freshness(status) {
  if (status.stale) return pill(`Stale for ${span(status.ageSeconds)}`, "bad");
  if (status.data) return pill("Live", "good live");
  return status.error ? pill("No answer", "bad") : nothing;
}

function frame(name, status, view) {
  const tab = ([id, label]) => html`
    <a href=${link(id)} aria-current=${id === name || id === `${name}s` ? "page" : nothing}>
      ${label}${id === "failed" && status.data?.failed ? pill(count(status.data.failed), "bad") : nothing}
    </a>`;
  return html`
    <header class="top">
      <a class="brand" href=${link("overview")}><img src="static/icon.svg" alt="">Sluice</a>
      <nav>${Object.entries(tabs).map(tab)}</nav>
      <div class="tools">${freshness(status)}${mayChange() ? nothing : pill("Read only")}${button("Log out", session.end, "quiet")}</div>
    </header>
    <main>${view()}</main>`;
}

function start() {
  const status = new Live(() => get("status"), 1000);
  let name, view;
  function navigate() {
    const [path, params] = location.hash.slice(2).split("?");
    name = Object.hasOwn(screens, path) ? path : "overview";
    stopAllBut(status);
    view = screens[name](Object.fromEntries(new URLSearchParams(params)), status);
    document.title = `${tabs[name] ?? "Sale"} · Sluice`;
    scrollTo(0, 0);
    redraw();
  }
  addEventListener("redraw", () => render(frame(name, status, view), root));
  addEventListener("hashchange", navigate);
  setInterval(redraw, 1000); // ages grow even when no answer comes
  navigate();
}

if (session.get()) start();
else login(root, start);
