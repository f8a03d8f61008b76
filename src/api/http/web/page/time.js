// Times are epoch milliseconds. A wall time is what the chosen zone's clocks show, counted as if it
// were UTC.
import * as view from './view.js';

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

export const zone = () => view.get('tz') ?? Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Map<string, Intl.DateTimeFormat>} */
const clocks = new Map();

/** @param {number} time */
export function toWall(time) {
  const timeZone = zone();
  const clock =
    clocks.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  clocks.set(timeZone, clock);
  const [, sign, hours, minutes] = /GMT([+-])(\d+):(\d+)/.exec(clock.format(time)) ?? [];
  if (!sign) return time;
  return time + (sign === '-' ? -1 : 1) * (Number(hours) * hour + Number(minutes) * minute);
}

/**
 * The second step takes the offset that is in force at the answer.
 * @param {number} wall
 */
export function fromWall(wall) {
  const guess = wall - (toWall(wall) - wall);
  return wall - (toWall(guess) - guess);
}

/** @param {number} time */
export const iso = (time) => new Date(time).toISOString();

/**
 * As in `2024-05-01 14:00:00`, with milliseconds if there are any.
 * @param {number} time
 */
export const clockText = (time) =>
  iso(toWall(time))
    .replace('T', ' ')
    .replace(/(\.000)?Z$/, '');
