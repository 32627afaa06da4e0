// Failed orders, grouped by error, with a preview and bulk replay and discard.
import { get, post } from "../api.js";
import { ask, prepared } from "../dialog.js";
import { count, counted, time } from "../format.js";
import { Live } from "../live.js";
import { action, button, card, heading, html, note, nothing, search, shown, table } from "../ui.js";

const previewed = 20;
const errorColumn = ["Error", (group) => html`<code>${group.error}</code>`, "grow"];
const saleColumn = ["Sale", (group) => group.sale || "unreadable", "name"];
const countColumn = ["Orders", (group) => count(group.count), "number"];

const resolutions = {
  replay: { verb: "Replay", past: "Replayed", effect: "They keep their stock and go through the drain's pace again. If the cause is not mended, they fail again." },
  discard: { verb: "Discard", past: "Discarded", effect: "They are rejected for good, their shoppers are told, and their units go back on sale.", danger: true },
};

const resolve = prepared(async (how, filter) => {
  const { verb, past, effect, danger } = resolutions[how];
  const { total, groups, until } = await get("failed/summary", filter);
  if (total === 0) throw new Error("These orders are no longer failed.");
  let done = 0;
  ask({
    title: `${verb} ${counted(total, "failed order")}?`,
    body: html`<p>${effect}</p>${table(groups, [errorColumn, saleColumn, countColumn])}`,
    verb: `${verb} ${count(total)}`,
    danger,
    stoppable: true,
    // Each step is whole or not at all. until leaves alone the orders that failed after the operator looked.
    async run({ progress, signal }) {
      let after, unreadable = 0;
      const text = () => `${past} ${count(done)} of ${count(total)}.`;
      do {
        progress({ done, of: total, text: text() });
        const step = await post(`failed/${how}`, { ...filter, until, after });
        [done, unreadable, after] = [done + step.done, unreadable + step.unreadable, step.next];
      } while (after && !signal.aborted);
      return unreadable ? `${text()} ${count(unreadable)} stay failed, as their messages cannot be read.` : text();
    },
  });
});

const decode = (base64) => new TextDecoder().decode(Uint8Array.from(atob(base64 ?? ""), (c) => c.charCodeAt(0)));

const preview = prepared(async (group, filter) => {
  const { failed } = await get("failed", { ...filter, limit: previewed });
  ask({
    title: group.count > failed.length ? `The first ${failed.length} of ${counted(group.count, "order")}` : counted(failed.length, "order"),
    body: html`
      <p><code>${group.error}</code></p>
      ${failed.map((order) => html`
        <details>
          <summary>${order.shopper_id || "Unreadable"} <small>${counted(order.quantity, "unit")}${order.variant && ` of ${order.variant}`}, ${counted(order.attempts, "attempt")}, ${time(order.failed_at)}</small></summary>
          <pre>${order.order_id}\n\n${decode(order.raw)}</pre>
        </details>`)}`,
  });
});

function groupTools(group) {
  const filter = { sale: group.sale, error: group.error, exact: true };
  return html`<div class="tools">${[
    button("Preview", () => preview(group, filter)),
    action("Replay", () => resolve("replay", filter)),
    action("Discard", () => resolve("discard", filter), "danger"),
  ]}</div>`;
}

export default function failed({ q }) {
  const filter = { error: q }, which = q ? "these" : "all";
  const summary = new Live(() => get("failed/summary", filter), 5000);
  const columns = [errorColumn, saleColumn, countColumn, ["Last failed", (group) => time(group.last), "name"], ["", groupTools]];
  return () => html`
    ${heading("Failed orders", [
      search("failed", "Part of an error", q),
      summary.data?.total ? [action(`Replay ${which}`, () => resolve("replay", filter), "solid"), action(`Discard ${which}`, () => resolve("discard", filter), "danger")] : nothing,
    ])}
    ${card("", shown(summary, ({ total, groups }) => html`
      ${table(groups, columns, q ? "No failed order matches." : "No order has failed.")}
      ${total ? note(`${counted(total, "order")} in all, the commonest errors first. Each keeps its stock until it is replayed or discarded.`) : nothing}`))}`;
}
