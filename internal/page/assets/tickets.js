// Follows the shopper's tickets: by event stream where that works, and by polling where it does not.
import { insist, request } from "./api.js";
import { about, sleep } from "./clock.js";
import { call } from "./login.js";
import { recall, remember } from "./memory.js";
import { state, update } from "./state.js";

const STREAM_RETRY_MS = 30_000;

const followed = new Set();
const find = (name) => state.tickets.find((ticket) => ticket.ticket === name);
const without = (tickets, name) => tickets.filter((ticket) => ticket.ticket !== name);
const unsettled = (name) => ["queued", "failed", "confirmed"].includes(find(name)?.status);

function show(ticket) {
  // Order ids are UUIDs of version 7, which sort by time.
  const tickets = [ticket, ...without(state.tickets, ticket.ticket)].sort((a, b) => (a.order_id < b.order_id ? 1 : -1));
  update({ tickets, ...(!find(ticket.ticket) && { again: false, notice: "" }) });
  if (!followed.has(ticket.ticket)) follow(ticket.ticket);
}

export function keepTicket(ticket) {
  remember("tickets", [ticket, ...without(recall("tickets") ?? [], ticket.ticket)]);
  show(ticket);
}

// Shows the tickets that another tab, or this one before a reload, has kept. Reports whether there were any.
export function recallTickets() {
  const unseen = (recall("tickets") ?? []).filter((ticket) => !find(ticket.ticket));
  unseen.forEach(show);
  return unseen.length > 0;
}

// Asks the server, which also knows what the shopper did in other browsers. Gives their place in line, if any.
export async function lookUpShopper() {
  const { body } = await insist(() => call("/me"));
  body?.tickets.filter((ticket) => !unsettled(ticket.ticket)).forEach(keepTicket);
  return body?.line ?? null;
}

async function follow(name) {
  followed.add(name);
  const stream = { source: null, heardAt: 0, retryAt: 0 };
  for (let wait = 1; unsettled(name); ) {
    // A browser has few connections to share among its tabs.
    const wanted = state.sale.streams && !document.hidden && state.tickets[0].ticket === name;
    if (!wanted) close(stream);
    else if (!stream.source && Date.now() >= stream.retryAt) listen(name, stream);

    await sleep(wait);
    // A stream can also die in silence, so a quiet one is checked by a poll.
    if (!unsettled(name) || (stream.source && Date.now() - stream.heardAt < 15_000)) continue;
    wait = await poll(name, stream);
  }
  close(stream);
  followed.delete(name);
}

// Gives the seconds until the next look.
async function poll(name, stream) {
  const askedAt = Date.now();
  const { body, code, retryAfter } = await request(`/v1/tickets/${name}`);
  if (body && stream.heardAt < askedAt) keepTicket(body);
  if (code === "not_found") {
    remember("tickets", without(recall("tickets") ?? [], name));
    update({ tickets: without(state.tickets, name) });
  }
  if (!body) return retryAfter;
  return about(body.status === "queued" ? Math.min(1 + (body.eta_seconds ?? 0) / 10, 10) : 4);
}

function listen(name, stream) {
  stream.source = new EventSource(`/v1/tickets/${name}/events`);
  stream.source.onmessage = ({ data }) => {
    stream.heardAt = Date.now();
    keepTicket(JSON.parse(data));
  };
  stream.source.onerror = () => {
    close(stream);
    stream.retryAt = Date.now() + about(STREAM_RETRY_MS);
  };
}

function close(stream) {
  stream.source?.close();
  stream.source = null;
}
