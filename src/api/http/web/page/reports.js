// The table of a device's reports, the newest first.
import { ask, textOf } from './api.js';
import { find, Loader, make, onSubmit, part } from './dom.js';
import { clockText, fromWall, iso, minute } from './time.js';
import * as view from './view.js';

/**
 * @typedef {import('./api.js').Device} Device
 * @typedef {import('./api.js').Row} Row
 */

const pageSize = 20;

const loader = new Loader('reports-status');
const jump = find('jump', HTMLInputElement);

/** The keys of the rows that are shown. */
let shownKeys = new Set();

export const isOnNewestPage = () => !view.get('at') && !view.get('after') && !view.get('before');

onSubmit('jump-form', () => {
  view.go({ ...view.newestPage, at: iso(fromWall(Date.parse(`${jump.value}Z`))) });
});

/**
 * @param {string} id
 * @param {boolean} isPossible
 * @param {import('./view.js').Changes} changes
 */
function turns(id, isPossible, changes) {
  // A button that is truly disabled would lose the keyboard's focus.
  part(id).ariaDisabled = String(!isPossible);
  part(id).onclick = () => isPossible && view.go({ ...view.newestPage, ...changes });
}

/**
 * @param {Row[]} rows
 * @param {boolean} marksNew
 */
function draw(rows, marksNew) {
  const columns = [...new Set(rows.flatMap(({ data }) => Object.keys(data)))];
  const head = make(
    'tr',
    {},
    ...['Time', ...columns].map((name) => make('th', { scope: 'col' }, name)),
  );
  const lines = rows.map(({ key, time, data }) => {
    const texts = columns.map((name) => (Object.hasOwn(data, name) ? textOf(data[name]) : ''));
    return make(
      'tr',
      { className: marksNew && !shownKeys.has(key) ? 'arrived' : '' },
      make('th', { scope: 'row' }, clockText(Date.parse(time))),
      ...texts.map((text) => make('td', { title: text }, text)),
    );
  });
  shownKeys = new Set(rows.map(({ key }) => key));
  part('reports').replaceChildren(make('thead', {}, head), make('tbody', {}, ...lines));
  part('reports').hidden = rows.length === 0;
}

export function clearReports() {
  draw([], false);
}

/**
 * @param {Device} device
 * @param {boolean} isRefresh
 */
export function showReports(device, isRefresh = false) {
  const at = Date.parse(view.get('at') ?? '');
  const isJump = !Number.isNaN(at);
  // A jump takes in the whole of its minute.
  const place = {
    after: view.get('after'),
    before: view.get('before'),
    to: isJump ? iso(at + minute) : null,
  };
  return loader.run(
    async (signal) => {
      const page = await ask(
        'page',
        { ...device, ...place, order: 'desc', limit: pageSize },
        signal,
      );
      const isEmpty = page.rows.length === 0;
      // Paging back has reached the newest reports, or a jump has passed the oldest.
      if (place.before && !page.has_prev) view.amend(view.newestPage);
      if (isJump && isEmpty && !page.has_next) view.amend({ at: null, before: 'end' });
      draw(page.rows, isRefresh && shownKeys.size > 0);
      turns('newest', !isOnNewestPage(), {});
      turns('newer', !isOnNewestPage(), { before: page.first });
      turns('older', page.has_next, { after: page.last });
      turns('oldest', page.has_next, { before: 'end' });
      return isEmpty ? 'There are no reports here.' : '';
    },
    isRefresh ? '' : undefined,
  );
}
