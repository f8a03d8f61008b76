// The list of devices. It holds only the pages that were asked for, however large the fleet.
import { ago } from './ago.js';
import { ask } from './api.js';
import { find, Loader, make, part } from './dom.js';
import { second } from './time.js';
import * as view from './view.js';

const pageSize = 50;
const mostRefreshed = 1000;
const betweenRefreshes = 30 * second;
const typingPause = 150;

const list = part('device-list');
const more = part('more-devices');
const search = find('search', HTMLInputElement);
const loader = new Loader('devices-status');

let refreshing = 0;
let typing = 0;
search.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(() => view.amend({ search: search.value || null }), typingPause);
});

// So that the keyboard need not pass the rest of the list.
list.addEventListener('click', () => {
  addEventListener('hashchange', () => part('device-name').focus(), { once: true });
});

/** Points each link at the present view of its device, and marks the chosen one. */
export function markChosenDevice() {
  for (const link of list.querySelectorAll('a')) {
    link.href = view.linkTo({ node: link.dataset.node, ...view.newestPage });
    link.ariaCurrent = String(link.dataset.node === view.get('node'));
  }
}

/** @param {string?} time */
const lastSeen = (time) =>
  make('span', { className: 'note' }, time === null ? 'dated ahead' : ago(Date.parse(time)));

/** @param {import('./api.js').NodeEntry} entry */
function item({ node, time }) {
  const link = make('a', {}, make('span', {}, node), lastSeen(time));
  link.dataset.node = node;
  return make('li', {}, link);
}

/**
 * @param {string} coll
 * @param {string?} after
 */
function load(coll, after) {
  const prefix = view.get('search') ?? '';
  return loader.run(async (signal) => {
    const page = await ask('nodes', { coll, prefix, after, limit: pageSize }, signal);
    const items = page.nodes.map(item);
    list.append(...items);
    markChosenDevice();
    if (after !== null) items[0]?.querySelector('a')?.focus();
    more.hidden = !page.has_next;
    more.onclick = () => load(coll, page.last);
    if (list.childElementCount > 0 || page.has_next) return '';
    return prefix
      ? `No device’s name begins with “${prefix}”.`
      : 'This collection has no reports yet.';
  });
}

/**
 * Renews when the listed devices were last seen. Nothing else changes, so the list keeps its place.
 * @param {string} coll
 */
function refresh(coll) {
  const links = new Map([...list.querySelectorAll('a')].map((link) => [link.dataset.node, link]));
  if (links.size === 0 || loader.isBusy || document.hidden) return;
  loader.run(async (signal) => {
    const limit = Math.min(links.size + pageSize, mostRefreshed);
    const { nodes } = await ask('nodes', { coll, prefix: view.get('search'), limit }, signal);
    for (const { node, time } of nodes) links.get(node)?.lastChild?.replaceWith(lastSeen(time));
  }, '');
}

/** @param {string} coll */
export function showDevices(coll) {
  if (document.activeElement !== search) search.value = view.get('search') ?? '';
  list.replaceChildren();
  more.hidden = true;
  load(coll, null);
  clearInterval(refreshing);
  refreshing = setInterval(() => refresh(coll), betweenRefreshes);
}
