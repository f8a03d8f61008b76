// The points of a chart: single reports if there are few, and otherwise buckets of them.
import { ask, numberOf, textOf } from './api.js';
import { day, hour, iso, minute, second } from './time.js';

/**
 * @typedef {{from: number, to: number}} Period
 * @typedef {{time: number, min: number, mean: number, max: number, least: string, most: string}}
 *   Point Its least and its most are text with all their digits.
 * @typedef {{step: number, points: Point[][]}} Series A list of points for each path. The step is
 *   the length of a bucket, or 0 for single reports.
 * @typedef {import('./api.js').Device} Device
 * @typedef {import('./api.js').Definition} Definition
 */

const mostReports = 1000;
const mostBuckets = 500;

/** From 15 minutes up, these are whole slots of the usual summaries. */
const steps = [
  1,
  10,
  100,
  second,
  5 * second,
  15 * second,
  minute,
  5 * minute,
  15 * minute,
  hour,
  3 * hour,
  6 * hour,
  day,
  7 * day,
  28 * day,
];

/** @type {Record<string, number>} */
const unitLengths = { m: minute, h: hour, d: day };

/**
 * The time before which summaries may stand in the place of reports.
 * @param {Definition?} definition
 */
export function expiredBefore(definition) {
  if (!definition?.summaries) return undefined;
  return [definition.horizon, definition.final_before].filter(Boolean).sort().at(-1);
}

/**
 * The length of the slots that are all that is left of this period's start, if its reports have
 * expired.
 * @param {Period} period
 * @param {Definition?} definition
 */
export function expiredSlot(period, definition) {
  const end = expiredBefore(definition);
  if (!end || !definition?.summaries || period.from >= Date.parse(end)) return null;
  const { every } = definition.summaries;
  return parseInt(every) * (unitLengths[every.replace(/\d+/, '')] ?? second);
}

/**
 * As the server finds a path: a top-level key as it is written, or else a step at each dot.
 * @param {Record<string, unknown>} data
 * @param {string} path
 */
function valueAt(data, path) {
  if (Object.hasOwn(data, path)) return data[path];
  return path.split('.').reduce((value, key) => Object(value)[key], /** @type {unknown} */ (data));
}

/**
 * @param {string} time
 * @param {unknown[]} figures
 * @returns {Point[]} None unless the figures are numbers.
 */
function pointOf(time, ...figures) {
  const [min, mean, max] = figures.map(numberOf);
  if (min === null || mean === null || max === null) return [];
  return [
    { time: Date.parse(time), min, mean, max, least: textOf(figures[0]), most: textOf(figures[2]) },
  ];
}

/**
 * @param {Device} device
 * @param {Definition?} definition
 * @param {string[]} fields
 * @param {Period} period
 * @param {AbortSignal} signal
 * @returns {Promise<Series>}
 */
export async function loadSeries(device, definition, fields, period, signal) {
  const slot = expiredSlot(period, definition);
  if (slot === null) {
    const range = { from: iso(period.from), to: iso(period.to) };
    const page = await ask('page', { ...device, ...range, fields, limit: mostReports }, signal);
    if (!page.has_next) {
      const pointsAt = (/** @type {string} */ path) =>
        page.rows.flatMap(({ time, data }) => pointOf(time, ...Array(3).fill(valueAt(data, path))));
      return { step: 0, points: fields.map(pointsAt) };
    }
  }
  const shortest = (period.to - period.from) / mostBuckets;
  const step = steps.find((each) => each >= shortest && each % (slot ?? 1) === 0) ?? 364 * day;
  // Whole buckets in UTC, which summaries can answer without reading a report.
  const { groups } = await ask(
    'agg',
    {
      ...device,
      fields,
      tz: 'UTC',
      every: step % day === 0 ? `${step / day}d` : `${step}ms`,
      from: iso(Math.floor(period.from / step) * step),
      to: iso(Math.ceil(period.to / step) * step),
    },
    signal,
  );
  const pointsAt = (/** @type {string} */ path) =>
    groups.flatMap(
      ({
        time,
        values: {
          [path]: { min, avg, max },
        },
      }) => pointOf(time, min, avg, max),
    );
  return { step, points: fields.map(pointsAt) };
}

/**
 * The first time of which anything is known, in a summary or in a report.
 * @param {Device} device
 * @param {Definition?} definition
 * @param {AbortSignal} signal
 */
export async function firstTime(device, definition, signal) {
  const to = expiredBefore(definition);
  if (to) {
    const expired = { fields: 'any', tz: 'UTC', every: '1d', to };
    const { groups } = await ask('agg', { ...device, ...expired }, signal);
    if (groups.length > 0) return Date.parse(groups[0].time);
  }
  const { rows } = await ask('page', { ...device, limit: 1 }, signal);
  return rows.length > 0 ? Date.parse(rows[0].time) : undefined;
}
