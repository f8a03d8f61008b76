// Draws one field. dygraphs writes its labels as HTML, so it is given none of a device's text.
import { make } from './dom.js';
import { clockText, fromWall, toWall } from './time.js';

/**
 * @typedef {import('./series.js').Point} Point
 * @typedef {import('./series.js').Period} Period
 */

/** A pause of so many times the usual one breaks the line, so that silence shows. */
const longPause = 5;
const fewPoints = 120;

// Its legend has inline styles, which the page's security policy forbids.
Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

/**
 * A mean, without the digits that only arithmetic gave it.
 * @param {number} value
 */
const rounded = (value) =>
  String(Number(Math.abs(value) < 1 ? value.toPrecision(4) : value.toFixed(3)));

/**
 * Rows as dygraphs takes them. A bucket is drawn at its middle.
 * @param {Point[]} points
 * @param {number} step
 */
function rowsOf(points, step) {
  const pauses = points.slice(1).map(({ time }, i) => time - points[i].time);
  const usual = pauses.filter((pause) => pause > 0).sort((a, b) => a - b);
  const longest = longPause * usual[Math.floor(usual.length / 2)];
  return points.flatMap(({ time, min, mean, max }, i) => {
    const row = [time + step / 2, [min, mean, max]];
    return pauses[i] > longest ? [row, [time + step, [NaN, NaN, NaN]]] : [row];
  });
}

/**
 * dygraphs knows only UTC and the browser's zone, so it is asked for ticks in wall time.
 * @type {Ticker}
 */
function ticksInZone(from, to, pixels, option, graph) {
  return Dygraph.dateTicker(toWall(from), toWall(to), pixels, option, graph).map(
    ({ v, label }) => ({ v: fromWall(v), label }),
  );
}

/**
 * @param {HTMLElement} parent
 * @param {{path: string, points: Point[], step: number, period: Period}} what
 * @param {(period: Period) => void} onZoom
 * @returns {() => void} Removes it.
 */
export function plot(parent, { path, points, step, period }, onZoom) {
  const readout = make('span', { className: 'note' });
  const area = make('div', { className: 'plot', role: 'img' });
  const figure = make('figure', {}, make('figcaption', {}, make('h4', {}, path), readout), area);
  parent.append(figure);
  if (points.length === 0) {
    area.replaceWith(make('p', { className: 'status' }, 'It has no numbers in this period.'));
    return () => figure.remove();
  }
  const lowest = points.reduce((a, b) => (b.min < a.min ? b : a));
  const highest = points.reduce((a, b) => (b.max > a.max ? b : a));
  const extent = `From ${lowest.least} to ${highest.most}`;
  const digits = Math.max(
    ...[lowest.min, highest.max].map((value) => String(Math.trunc(value)).length),
  );
  readout.textContent = extent;
  area.ariaLabel = `Chart of ${path}. ${extent}.`;
  const graph = new Dygraph(area, rowsOf(points, step), {
    labels: ['time', 'value'],
    labelsUTC: true,
    customBars: true,
    dateWindow: [period.from, period.to],
    colors: [getComputedStyle(area).color],
    strokeWidth: 1.5,
    fillAlpha: 0.2,
    drawPoints: points.length <= fewPoints,
    pointSize: 2.5,
    xRangePad: 4,
    yRangePad: 8,
    gridLineColor: 'rgba(128, 140, 160, 0.25)',
    axisLineColor: 'rgba(128, 140, 160, 0.5)',
    axes: {
      x: {
        ticker: ticksInZone,
        axisLabelFormatter: Dygraph.dateAxisLabelFormatter,
        drawGrid: false,
        pixelsPerLabel: 60,
      },
      y: {
        axisLabelFormatter: (/** @type {number} */ tick) => String(Number(tick.toPrecision(15))),
        axisLabelWidth: Math.max(52, 8 * digits + 12),
      },
    },
    interactionModel: {
      ...Dygraph.defaultInteractionModel,
      dblclick() {},
      touchstart() {},
      touchmove() {},
      touchend() {},
    },
    zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => {
      if (from !== period.from || to !== period.to) onZoom({ from, to });
    },
    highlightCallback: (/** @type {unknown} */ _event, /** @type {number} */ x) => {
      const point = points.find(({ time }) => time + step / 2 === x);
      if (!point) return;
      const value =
        step > 0 ? `${rounded(point.mean)} (${point.least} to ${point.most})` : point.least;
      readout.textContent = `${clockText(point.time)}: ${value}`;
    },
    unhighlightCallback: () => (readout.textContent = extent),
  });
  return () => {
    graph.destroy();
    figure.remove();
  };
}
