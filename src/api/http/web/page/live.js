// Learns of a device's new reports: by `watch`, or by asking where the database cannot be watched.
import { ask, explain, Refusal, stream } from './api.js';
import { part } from './dom.js';
import { hour, second } from './time.js';

/**
 * @typedef {import('./api.js').Device} Device
 * @typedef {{earliest: number, latest: number}} News The times of the reports that have come. The
 *   latest leaves out those of a clock that is far ahead.
 */

const betweenRefreshes = second;
const betweenTries = 3 * second;

/** @param {number} length */
const pause = (length) => new Promise((resolve) => setTimeout(resolve, length));

/** @param {string} words */
function say(words, hasFailed = false) {
  if (part('live').textContent !== words) part('live').textContent = words;
  part('live').classList.toggle('failed', hasFailed);
}

/**
 * @param {Device} device
 * @param {(times: number[]) => void} onReports
 * @param {AbortSignal} signal
 */
async function watch(device, onReports, signal) {
  let isFirstLine = true;
  for await (const rows of stream('watch', device, signal)) {
    say('Live');
    // The first line has no rows, but a report may have come while the watch was starting.
    if (isFirstLine || rows.length > 0) onReports(rows.map(({ time }) => Date.parse(time)));
    isFirstLine = false;
  }
}

/**
 * @param {Device} device
 * @param {(times: number[]) => void} onReports
 * @param {AbortSignal} signal
 */
async function poll(device, onReports, signal) {
  for (let key; ; await pause(betweenTries)) {
    const { row } = await ask('latest', device, signal);
    say('Checked every few seconds');
    if (row && row.key !== key) onReports([Date.parse(row.time)]);
    key = row?.key;
  }
}

/** @param {AbortSignal} signal */
function untilShownOrHidden(signal) {
  const change = new AbortController();
  document.addEventListener('visibilitychange', () => change.abort(), { once: true, signal });
  return AbortSignal.any([signal, change.signal]);
}

/**
 * Calls `refresh` with what is new, one call at a time, until aborted. A browser has only six
 * connections to a server, so a hidden tab gives up its watch.
 * @param {Device} device
 * @param {(news: News) => Promise<unknown>} refresh
 * @param {AbortSignal} signal
 */
export async function follow(device, refresh, signal) {
  /** @type {News | undefined} */
  let news;
  let isRefreshing = false;
  const onReports = async (/** @type {number[]} */ times) => {
    news = {
      earliest: Math.min(news?.earliest ?? Infinity, ...times),
      latest: Math.max(
        news?.latest ?? -Infinity,
        ...times.filter((time) => time < Date.now() + hour),
      ),
    };
    if (isRefreshing) return;
    for (isRefreshing = true; news && !signal.aborted; await pause(betweenRefreshes)) {
      const taken = news;
      news = undefined;
      await refresh(taken);
    }
    isRefreshing = false;
  };
  say('');
  for (let learn = watch; !signal.aborted;) {
    const stop = untilShownOrHidden(signal);
    try {
      if (document.hidden) await new Promise((resolve) => (stop.onabort = resolve));
      else await learn(device, onReports, stop);
    } catch (error) {
      if (learn === watch && error instanceof Refusal && error.code === 'unsupported') {
        learn = poll;
        continue;
      }
      if (!stop.aborted) say(`Not live. ${explain(error)}`, true);
    }
    if (!stop.aborted) await pause(betweenTries);
    // Anything may have changed meanwhile.
    news = { earliest: -Infinity, latest: -Infinity };
  }
}
