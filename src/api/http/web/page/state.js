// A device's current state: the newest value of each field, since some devices send only changes.
import { ago } from './ago.js';
import { ask, numberOf, textOf } from './api.js';
import { Loader, make, part } from './dom.js';
import { clockText, day, iso } from './time.js';

/** @typedef {{value: unknown, time: number}} Reading */

const lookback = 7 * day;
const longText = 9;

const loader = new Loader('state-status');

/**
 * @param {Record<string, unknown>} data
 * @param {Record<string, unknown>} times Shaped like the data, with a time for each value.
 * @returns {[string, Reading][]} By path.
 */
function readingsOf(data, times, prefix = '') {
  return Object.entries(times).flatMap(([key, time]) => {
    if (typeof time === 'string')
      return [[prefix + key, { value: data[key], time: Date.parse(time) }]];
    const [inner, innerTimes] = /** @type {Record<string, unknown>[]} */ ([data[key], time]);
    return readingsOf(inner, innerTimes, `${prefix}${key}.`);
  });
}

export class State {
  /** @type {Map<string, Reading>} */
  #readings = new Map();
  #device;
  #onLoad;
  #firstLoad;
  #isClosed = false;
  /** @type {number | undefined} The time of the last report. */
  lastSeen;

  /**
   * @param {import('./api.js').Device} device
   * @param {() => void} onLoad
   */
  constructor(device, onLoad) {
    this.#device = device;
    this.#onLoad = onLoad;
    this.#draw();
    this.#firstLoad = this.#load(lookback, 'Loading…');
  }

  /** The paths that can be charted. */
  get numberPaths() {
    return [...this.#readings]
      .filter(([, { value }]) => numberOf(value) !== null)
      .map(([path]) => path);
  }

  close() {
    this.#isClosed = true;
    loader.stop();
  }

  /**
   * Reads back only as far as it must.
   * @param {import('./live.js').News} news
   */
  async refresh({ earliest, latest }) {
    await this.#firstLoad;
    if (this.#isClosed) return;
    // Asking at its time finds the report of a clock that is a little ahead.
    const at = latest > (this.lastSeen ?? -Infinity) ? latest : undefined;
    const unread = Math.max(Date.now(), latest) - Math.min(earliest, this.lastSeen ?? 0);
    await this.#load(Math.min(Math.max(unread, 0) + 1, lookback), '', at);
  }

  /**
   * @param {number} length
   * @param {string} meanwhile
   * @param {number} [at]
   */
  #load(length, meanwhile, at) {
    const range = { at: at === undefined ? null : iso(at), lookback: `${length}ms` };
    return loader.run(async (signal) => {
      const { row } = await ask(
        'latest',
        { ...this.#device, ...range, merge: true, fresh: true },
        signal,
      );
      if (row) this.lastSeen = Math.max(Date.parse(row.time), this.lastSeen ?? 0);
      for (const [path, reading] of readingsOf(row?.data ?? {}, row?.times ?? {})) {
        if (reading.time >= (this.#readings.get(path)?.time ?? 0))
          this.#readings.set(path, reading);
      }
      this.#draw();
      this.#onLoad();
      return this.lastSeen === undefined ? 'This device has no reports up to now.' : '';
    }, meanwhile);
  }

  #draw() {
    const seen = this.lastSeen;
    const words = seen === undefined ? [] : [`Last seen ${clockText(seen)}, `, ago(seen)];
    part('last-seen').replaceChildren(...words);
    part('state').replaceChildren(
      ...[...this.#readings].map(([path, { value, time }]) => {
        const text = textOf(value);
        const card = make(
          'div',
          { className: text.length > longText ? 'wide' : '' },
          make('dt', {}, path),
          make('dd', { className: 'value' }, text),
        );
        if (time !== seen) card.append(make('dd', { className: 'note' }, ago(time)));
        return card;
      }),
    );
  }
}
