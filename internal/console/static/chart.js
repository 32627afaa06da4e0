// The leaky bucket at work: arrivals against the drain, and under them the backlog between the two.
import { count } from "./format.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
const color = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");

// Samples further apart than this have a gap between them, in which Kafka did not answer.
const gapSeconds = 5;

function columns(samples) {
  const at = samples.map((sample) => Date.parse(sample.at) / 1000);
  const rate = (name) => samples.map((sample, i) => {
    const seconds = at[i] - at[i - 1];
    return seconds < gapSeconds ? Math.max(0, sample[name] - samples[i - 1][name]) / seconds : null;
  });
  return { at, arrived: rate("arrived"), drained: rate("drained"), backlog: samples.map((s) => Math.max(0, s.arrived - s.drained)) };
}

function plot(height, series, showTime) {
  const axis = { stroke: color("muted"), font: "11px system-ui, sans-serif", ticks: { show: false }, grid: { stroke: color("line"), width: 1 } };
  return new uPlot({
    width: 300,
    height,
    padding: [10, 24, showTime ? 0 : 8, 0],
    cursor: { y: false, drag: { x: false }, sync: { key: "bucket" } },
    legend: { live: true },
    scales: { y: { range: (_, __, most) => [0, Math.max(10, most * 1.08)] } },
    axes: [
      { ...axis, show: showTime, size: 24, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map(clock) },
      { ...axis, size: 42, space: 34, values: (_, ticks) => ticks.map((tick) => compact.format(tick)) },
    ],
    series: [{ class: "when" }, ...series.map((line) => ({
      width: 2,
      points: { show: false },
      // Away from the pointer, the legend shows the newest value.
      value: (chart, value, index, at) => count(at === null ? chart.data[index]?.at(-1) : value),
      ...line,
    }))],
  });
}

// bucketChart returns a function that takes the newest figures, and returns the chart's element.
export function bucketChart() {
  const rates = plot(220, [
    { label: "Arriving /s", stroke: color("arrive"), fill: color("arrive-soft") },
    { label: "Draining /s", stroke: color("accent"), width: 2.5 },
    { label: "Cap now", stroke: color("muted"), width: 1, dash: [5, 5], value: (chart) => (chart.data[3]?.[0] ? count(chart.data[3][0]) : "none") },
  ], false);
  const backlog = plot(120, [{ label: "Backlog", stroke: color("backlog"), fill: color("backlog-soft") }], true);
  const element = Object.assign(document.createElement("div"), { className: "chart", role: "img", ariaLabel: "Orders a second, arriving and draining, and the backlog" });
  element.append(rates.root, backlog.root);
  new ResizeObserver(([{ contentRect: { width } }]) => {
    for (const chart of [rates, backlog]) if (width) chart.setSize({ width, height: chart.height });
  }).observe(element);
  dark.addEventListener("change", () => [rates, backlog].forEach((chart) => chart.redraw()));

  let drawn;
  return (samples, cap) => {
    if (drawn !== samples) {
      const c = columns((drawn = samples));
      rates.setData([c.at, c.arrived, c.drained, c.at.map(() => cap || null)]);
      backlog.setData([c.at, c.backlog]);
    }
    return element;
  };
}
