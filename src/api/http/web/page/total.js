// A device's count of reports. Those before a time are counted once, and the rest as more arrive.
import { ask } from './api.js';
import { counted, Loader } from './dom.js';
import { iso, minute } from './time.js';

/** @typedef {import('./api.js').Device} Device */

const loader = new Loader('total');

/** @type {{until: number, count: number} | undefined} */
let past;
/** The earliest time of a report that has come since the count under way began. */
let uncounted = Infinity;

export function clearTotal() {
  loader.stop();
  past = undefined;
  uncounted = Infinity;
}

/**
 * @param {Device} device
 * @param {string} [meanwhile]
 */
export function showTotal(device, meanwhile = 'Counting…') {
  loader.run(async (signal) => {
    let total;
    do {
      if (past && uncounted < past.until) past = undefined;
      uncounted = Infinity;
      if (!past) {
        const until = Date.now() - minute;
        const { count } = await ask('count', { ...device, to: iso(until) }, signal);
        past = { until, count };
      }
      const { until, count } = past;
      const recent = await ask('count', { ...device, from: iso(until) }, signal);
      total = `${counted(count + recent.count, 'report')} in all`;
      loader.say(total);
    } while (uncounted < Infinity);
    return total;
  }, meanwhile);
}

/**
 * A first count that has failed is not tried again unasked, since it may well have been too slow.
 * @param {Device} device
 * @param {number} earliest No report before this time is new.
 */
export function refreshTotal(device, earliest) {
  uncounted = Math.min(uncounted, earliest, Date.now());
  if (past && !loader.isBusy) showTotal(device, '');
}
