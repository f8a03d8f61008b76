// The header's controls, and which parts are loaded again when the view changes.
import { ask, token } from './api.js';
import { DevicePanel } from './device.js';
import { markChosenDevice, showDevices } from './devices.js';
import { find, Loader, onSubmit, part } from './dom.js';
import { toWall, zone } from './time.js';
import * as view from './view.js';

const collectionChoice = find('collection', HTMLSelectElement);
const zoneChoice = find('zone', HTMLSelectElement);
const tokenInput = find('token', HTMLInputElement);
const loader = new Loader('collections-status');

/** @type {import('./api.js').Collection[]} */
let collections = [];
/** @type {DevicePanel | undefined} */
let panel;
/** For each part of the page, what the view had for it when it was last loaded. */
const loadedFor = new Map();

/**
 * @param {string} name A part of the page.
 * @param {import('./view.js').Key[]} keys What it depends on.
 */
function hasChanged(name, keys) {
  const before = loadedFor.get(name);
  loadedFor.set(name, JSON.stringify(keys.map(view.getAll)));
  return loadedFor.get(name) !== before;
}

function showZone() {
  try {
    toWall(0);
  } catch {
    view.amend({ tz: 'UTC' }); // The link names a zone that this browser does not know.
  }
  if (![...zoneChoice.options].some(({ value }) => value === zone()))
    zoneChoice.add(new Option(zone()));
  zoneChoice.value = zone();
}

function show() {
  showZone();
  if (collections.length === 0) return;
  if (!view.get('coll')) {
    view.amend({
      coll: (collections.find(({ name }) => name === 'reports') ?? collections[0]).name,
    });
  }
  const coll = view.get('coll') ?? '';
  const definition = collections.find(({ name }) => name === coll)?.definition ?? null;
  const hasNodes = definition?.node_field !== null;
  const node = hasNodes ? view.get('node') : undefined;
  const hasDevice = node !== undefined || !hasNodes;
  collectionChoice.value = coll;
  document.title = `${node ?? coll} · riffle`;
  part('devices').hidden = !hasNodes;
  part('device').hidden = !hasDevice;
  part('no-device').hidden = hasDevice;

  if (hasChanged('devices', ['coll', 'search', 'tz']) && hasNodes) showDevices(coll);
  markChosenDevice();
  const isNewChart = hasChanged('chart', ['field', 'span', 'from', 'to']);
  const isNewPage = hasChanged('reports', ['at', 'after', 'before']);
  if (hasChanged('device', ['coll', 'node', 'tz'])) {
    panel?.close();
    panel = hasDevice ? new DevicePanel({ coll, node }, definition) : undefined;
    return;
  }
  if (isNewChart) panel?.showChart();
  if (isNewPage) panel?.showReports();
}

function start() {
  panel?.close();
  panel = undefined;
  collections = [];
  loadedFor.clear();
  part('columns').hidden = true;
  collectionChoice.replaceChildren();
  showZone();
  loader.run(async (signal) => {
    ({ collections } = await ask('collections', {}, signal));
    if (collections.length === 0)
      return 'There are no collections yet. They appear as reports arrive.';
    collectionChoice.replaceChildren(...collections.map(({ name }) => new Option(name, name)));
    part('columns').hidden = false;
    show();
    return '';
  });
}

zoneChoice.append(
  ...[...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((name) => new Option(name)),
);
zoneChoice.onchange = () => view.go({ tz: zoneChoice.value });
collectionChoice.onchange = () =>
  view.go({ coll: collectionChoice.value, search: null, ...view.noDevice });
tokenInput.value = token.get();
onSubmit('token-form', () => {
  token.set(tokenInput.value.trim());
  start();
});
addEventListener('hashchange', show);
start();
