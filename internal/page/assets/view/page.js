// Draws the whole page from the state. Text from the server is only ever set as text.
import { phase } from "../sale.js";
import { state, update } from "../state.js";
import { $, setAttribute, setText, show } from "./dom.js";
import { drawForm } from "./form.js";
import { situation } from "./situation.js";
import { drawStatus } from "./status.js";
import { money, nextLanguage, number, switchLanguage, words } from "./words.js";

$("language").onclick = () => {
  switchLanguage();
  update();
};
$("logo").onload = () => show($("logo"), true);

export function draw() {
  const { sale, trouble } = state;
  const focused = document.activeElement;
  const now = situation();

  if (show($("product"), sale)) drawProduct(sale);
  const headline = drawStatus(now);
  drawForm(now.form);
  setText($("notice"), notice(now));
  setText($("offline"), sale && trouble === "offline" ? words.reconnecting : "");
  drawLabels();
  show(document.querySelector("main"), true);
  // A shopper who waits in another tab can read the news in this one's name.
  setText(document.querySelector("title"), [headline, sale && (sale.title || sale.id)].filter(Boolean).join(" · "));

  // When what had the focus goes away, the keyboard carries on from what replaced it.
  if (focused?.closest("[hidden]")) ($("status").hidden ? $("buy") : $("status")).focus();
}

function notice({ name, form, ticket }) {
  const { sale, shopper, notice } = state;
  if (form && !shopper && !sale.login_url && !sale.guests && !notice) return words.notices.login_at_shop;
  if (!notice || notice === name || !(form || (ticket && notice === "limit_reached"))) return "";
  return words.notices[notice] ?? words.situations[notice]?.[0] ?? words.notices.other;
}

function drawProduct(sale) {
  setText($("title"), sale.title || sale.id);
  setText($("price"), money(sale.price, sale.currency));
  setText($("badge"), words.phases[phase()]);
  setAttribute($("badge"), "class", phase());
  const facts = [
    sale.remaining > 0 && phase() !== "ended" && words.left(number(sale.remaining)),
    sale.per_shopper > 0 && words.limit(number(sale.per_shopper)),
  ];
  setText($("facts"), facts.filter(Boolean).join(" · "));
  setAttribute($("logo"), "src", sale.logo_url);
  if (sale.color) {
    document.documentElement.style.setProperty("--brand", sale.color);
    document.documentElement.style.setProperty("--on-brand", legibleOn(sale.color));
  }
}

// Black or white, whichever has more contrast by WCAG's measure.
function legibleOn(color) {
  const [r, g, b] = [1, 3, 5].map((i) => ((parseInt(color.slice(i, i + 2), 16) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.179 ? "#000" : "#fff";
}

function drawLabels() {
  setAttribute(document.documentElement, "lang", words.tag);
  for (const element of document.querySelectorAll("[data-text]")) setText(element, words[element.dataset.text]);
  for (const element of document.querySelectorAll("[data-label]")) setAttribute(element, "aria-label", words[element.dataset.label]);
  show($("language"), true);
  setText($("language"), nextLanguage().name);
  setAttribute($("language"), "lang", nextLanguage().tag);
}
