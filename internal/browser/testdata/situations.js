// One state of the page for each thing that it can say, laid over a plain open sale.
(({ sale, shopper, picture }) => {
  const soon = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
  const wish = { variant: "42", quantity: 1 };
  const ticket = (status, more) => ({ ticket: status, order_id: "01a3f2c4-7b1e-7c52-9d3a-5e8f0b6c4d21", ...wish, status, ...more });
  const place = (more) => ({ position: 1284, eta_seconds: 200, chance: "good", ...more });
  const none = { remaining: 0, variants: { 41: 0, 42: 0, 43: 0 }, state: "sold_out" };
  const upcoming = { state: "upcoming", starts_at: soon(754) };
  const states = {
    open: {},
    wrong_digits: { notice: "captcha_failed" },
    logged_out: { shopper: "", sale: { login_url: "https://shop.example/login" } },
    upcoming: { sale: { ...upcoming, starts_at: soon(200_000) } },
    paused: { sale: { state: "paused", message: "We are back at noon." } },
    sold_out: { sale: none },
    ended: { sale: { state: "ended" } },
    not_found: { sale: null, shopper: "", trouble: "not_found" },
    blocked: { notice: "blocked" },
    not_eligible: { notice: "not_eligible" },
    limit_reached: { notice: "limit_reached", sale: { captcha: "none" } },
    upcoming_fair: { sale: { ...upcoming, admission: "fair", captcha: "pow" } },
    in_draw: { wish, place: place({ position: 0 }), sale: { ...upcoming, admission: "fair" } },
    in_line: { wish, place: place(), sale: { admission: "fair" } },
    rejoined: { wish, place: place({ chance: "small" }), lineLost: true, trouble: "offline", sale: { admission: "fair" } },
    has_place: { place: place(), sale: { admission: "fair" } },
    your_turn: { token: { expires_at: soon(95) }, notice: "sold_out", sale: { admission: "fair" } },
    waiting_list: { sale: { ...none, admission: "fair", captcha: "pow" } },
    queued: { tickets: [ticket("queued", { position: 4210, eta_seconds: 42 })] },
    confirmed: { tickets: [ticket("confirmed", { pay_by: soon(892) })], sale: { per_shopper: 1 } },
    overdue: { tickets: [ticket("confirmed", { pay_by: soon(-1) })] },
    paid: { tickets: [ticket("paid"), ticket("confirmed")] },
    rejected: { tickets: [ticket("rejected", { reason: "sold_out" })], sale: none },
  };
  for (const status of ["failed", "expired", "cancelled"]) states[status] = { tickets: [ticket(status)] };
  for (const code of ["not_started", "gate_full", "busy", "rate_limited", "queue_full", "line_full", "unavailable", "offline", "outcome_unknown"]) {
    states[code] = { wish, wait: { code, until: Date.now() + 3000 } };
  }
  const plain = { trouble: "", shopper, picture, token: null, place: null, lineLost: false, wish: null, wait: null, notice: "", tickets: [] };
  return Object.entries(states).map(([name, state]) => [name, { ...plain, ...state, sale: state.sale === null ? null : { ...sale, ...state.sale } }]);
})
