// Learns of a device's new reports: by `watch`, or by asking where the database cannot be watched.
import { ask, explain, Refusal, stream } from './api.js';
import { part } from './dom.js';
import { second } from './time.js';

/** @typedef {import('./api.js').Device} Device */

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
 * @param {(time: number) => void} onReport
 * @param {AbortSignal} signal
 */
async function watch(device, onReport, signal) {
  let isFirstLine = true;
  for await (const rows of stream('watch', device, signal)) {
    say('Live');
    // A report may have come while the watch was starting.
    if (isFirstLine) onReport(Date.now());
    isFirstLine = false;
    for (const { time } of rows) onReport(Date.parse(time));
  }
}

/**
 * @param {Device} device
 * @param {(time: number) => void} onReport
 * @param {AbortSignal} signal
 */
async function poll(device, onReport, signal) {
  for (let key; ; await pause(betweenTries)) {
    const { row } = await ask('latest', device, signal);
    say('Checked every few seconds');
    if (row && row.key !== key) onReport(Date.parse(row.time));
    key = row?.key;
  }
}

/**
 * Calls `refresh` with the earliest time that has changed, one call at a time, until aborted.
 * @param {Device} device
 * @param {(changedFrom: number) => Promise<unknown>} refresh
 * @param {AbortSignal} signal
 */
export async function follow(device, refresh, signal) {
  let changedFrom = Infinity;
  let isRefreshing = false;
  const onReport = async (/** @type {number} */ time) => {
    changedFrom = Math.min(changedFrom, time);
    if (isRefreshing) return;
    for (
      isRefreshing = true;
      changedFrom < Infinity && !signal.aborted;
      await pause(betweenRefreshes)
    ) {
      const from = changedFrom;
      changedFrom = Infinity;
      await refresh(from);
    }
    isRefreshing = false;
  };
  say('');
  for (let learn = watch; !signal.aborted;) {
    try {
      await learn(device, onReport, signal);
    } catch (error) {
      if (signal.aborted) return;
      if (learn === watch && error instanceof Refusal && error.code === 'unsupported') {
        learn = poll;
        continue;
      }
      say(`Not live. ${explain(error)}`, true);
    }
    await pause(betweenTries);
    changedFrom = -Infinity;
  }
}
