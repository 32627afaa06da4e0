// Figures that are read again and again, and that know when they are stale.

// An answer may be this late before its figures count as stale.
const graceMs = 5000;
const running = new Set();

export const redraw = () => dispatchEvent(new Event("redraw"));

export class Live {
  data;
  error;
  #readAt = 0;
  #turn = 0;
  #timer;

  // With no interval it reads once, and again after each change that the operator makes.
  constructor(read, everyMs) {
    Object.assign(this, { read, everyMs });
    running.add(this);
    this.refresh();
  }

  get ageSeconds() {
    return (Date.now() - this.#readAt) / 1000;
  }

  get stale() {
    return this.data !== undefined && (Boolean(this.error) || this.ageSeconds * 1000 > this.everyMs + graceMs);
  }

  async refresh() {
    clearTimeout(this.#timer);
    const turn = ++this.#turn;
    const result = await this.read().then((data) => ({ data, error: null }), (error) => ({ error }));
    if (turn !== this.#turn) return; // a newer read is under way, or the screen has closed
    Object.assign(this, result);
    if (!this.error) this.#readAt = Date.now();
    // The next read waits for this one, so a slow server is never asked faster than it answers.
    if (this.everyMs) this.#timer = setTimeout(() => document.hidden || this.refresh(), this.everyMs);
    redraw();
  }

  stop() {
    clearTimeout(this.#timer);
    this.#turn++;
    running.delete(this);
  }
}

export const refreshAll = () => running.forEach((live) => live.refresh());
export const stopAllBut = (kept) => running.forEach((live) => live === kept || live.stop());

// A hidden tab asks for nothing, and catches up when it is seen again.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) running.forEach((live) => live.everyMs && live.refresh());
  redraw();
});
