// The chart's controls: which fields are drawn, and for which period.
import { counted, Loader, make, part } from './dom.js';
import { downloadCsv } from './download.js';
import { plot } from './plot.js';
import { firstTime, loadSeries } from './series.js';
import { clockText, day, hour, iso, minute, second } from './time.js';
import * as view from './view.js';

/**
 * @typedef {import('./series.js').Period} Period
 * @typedef {object} Subject
 * @property {import('./api.js').Device} device
 * @property {import('./api.js').Definition?} definition
 * @property {import('./state.js').State} state
 */

/** @type {Record<string, number>} */
const spans = { hour, day, week: 7 * day, month: 30 * day, year: 365 * day };
const usualFields = 2;
const shortestPeriod = 10;
const longestPeriod = 150 * spans.year;

const loader = new Loader('chart-status');
const spanButtons = part('spans').querySelectorAll('button');

/** @type {{subject: Subject, period: Period} | undefined} */
let shown;
/** @type {(() => void)[]} */
let removePlots = [];

/** The period ends with the last report, unless one was chosen by its times. */
export const followsReports = () => !view.get('from') || !view.get('to');

/** @param {Period} period */
function goTo({ from, to }) {
  if (to - from < shortestPeriod || to - from > longestPeriod) return;
  view.go({ span: null, from: iso(Math.floor(from)), to: iso(Math.ceil(to)) });
}

/**
 * @param {string} id A button that moves the ends of the period by these parts of its length.
 * @param {number} fromBy
 * @param {number} toBy
 */
function moves(id, fromBy, toBy) {
  part(id).onclick = () => {
    if (!shown) return;
    const { from, to } = shown.period;
    goTo({ from: from + fromBy * (to - from), to: to + toBy * (to - from) });
  };
}

moves('earlier', -1 / 2, -1 / 2);
moves('later', 1 / 2, 1 / 2);
moves('zoom-in', 1 / 3, -1 / 3);
moves('zoom-out', -1, 1);
for (const button of spanButtons) {
  button.onclick = () => view.go({ ...view.usualPeriod, span: button.value });
}
part('download').onclick = () => shown && downloadCsv(shown.subject, shown.period);

/**
 * The boxes are kept while their paths are, so that the keyboard does not lose its place.
 * @param {string[]} paths
 * @param {string[]} chosen
 */
function showFields(paths, chosen) {
  const boxes = () => [...part('fields').querySelectorAll('input')];
  if (JSON.stringify(boxes().map((box) => box.value)) !== JSON.stringify(paths)) {
    part('fields').replaceChildren(
      ...paths.map((value) =>
        make('label', {}, make('input', { type: 'checkbox', value }), make('span', {}, value)),
      ),
    );
  }
  for (const box of boxes()) box.checked = chosen.includes(box.value);
  // An empty name stands for "none", since without any the usual ones are drawn.
  part('fields').onchange = () => {
    const field = boxes()
      .filter((box) => box.checked)
      .map((box) => box.value);
    view.go({ field: field.length > 0 ? field : '' });
  };
}

/** @param {number} step */
function stepText(step) {
  /** @type {[string, number][]} */
  const units = [
    ['day', day],
    ['hour', hour],
    ['minute', minute],
    ['second', second],
  ];
  const [name, length] = units.find(([, each]) => step % each === 0) ?? ['millisecond', 1];
  return step === length ? name : counted(step / length, name);
}

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 * @returns {Promise<Period>}
 */
async function chosenPeriod({ device, definition, state }, signal) {
  const [from, to] = [view.get('from'), view.get('to')].map((text) => Date.parse(text ?? ''));
  if (from < to) return { from, to };
  const end = (state.lastSeen ?? Date.now()) + 1;
  const span = view.get('span') ?? 'week';
  if (span !== 'all') return { from: end - (spans[span] ?? spans.week), to: end };
  const first = await firstTime(device, definition, signal);
  return { from: Math.min(first ?? end, end - minute), to: end };
}

export function clearChart() {
  loader.stop();
  shown = undefined;
  for (const remove of removePlots.splice(0)) remove();
  part('fields').replaceChildren();
  part('chart-note').textContent = '';
}

export const isChartLoading = () => loader.isBusy;

/**
 * @param {Subject} subject
 * @param {string} [meanwhile]
 */
export function showChart(subject, meanwhile) {
  const { device, definition, state } = subject;
  const asked = view.getAll('field');
  const fields =
    asked.length > 0
      ? [...new Set(asked)].filter(Boolean)
      : state.numberPaths.slice(0, usualFields);
  const paths = [...new Set([...state.numberPaths, ...fields])];
  showFields(paths, fields);
  for (const button of spanButtons) {
    button.ariaPressed = String(followsReports() && button.value === (view.get('span') ?? 'week'));
  }
  loader.run(async (signal) => {
    const period = await chosenPeriod(subject, signal);
    shown = { subject, period };
    const { step, points } =
      fields.length > 0
        ? await loadSeries(device, definition, fields, period, signal)
        : { step: 0, points: [] };
    // The new plots come before the old ones go, so that the page does not jump.
    const removeOld = removePlots;
    removePlots = fields.map((path, i) =>
      plot(part('charts'), { path, points: points[i], step, period }, goTo),
    );
    for (const remove of removeOld) remove();
    const [from, to] = [period.from, period.to].map((time) => clockText(time).slice(0, 19));
    const what =
      step > 0
        ? `The line is the mean of each ${stepText(step)}, and the band the least and the most.`
        : 'Each point is a report.';
    part('chart-note').textContent =
      `${from} to ${to}. ${fields.length > 0 ? `${what} Drag to zoom.` : ''}`;
    if (fields.length > 0) return '';
    return paths.length > 0 ? 'Tick a field to chart it.' : 'This device has no numbers to chart.';
  }, meanwhile);
}
