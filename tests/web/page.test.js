// The tests share one tab, and each begins by going to its own view.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after, afterEach, before, test } from 'node:test';

import { launch } from './browser.js';
import { address, send } from './server.js';

const hour = 3600_000;
const start = Date.parse('2022-01-01T00:00:00Z');
const reportCount = 3000;
const markup = '<img src=x onerror=alert(1)>';

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, timezoneId: 'UTC' });
page.setDefaultTimeout(20_000);

/** What the page must never do. */
const offences = [];
page.on('pageerror', (error) => offences.push(error.message));
page.on('dialog', (dialog) => offences.push(dialog.message()));
page.on('console', (line) => /Security Policy/.test(line.text()) && offences.push(line.text()));
page.on('request', (request) => {
  const isOwnRead =
    request.url().startsWith(address) &&
    (request.method() === 'GET' || request.url().includes('v1/scan'));
  if (!isOwnRead && !request.url().startsWith('blob:')) offences.push(request.url());
});

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name) => page.getByRole('button', { name, exact: true }).click();
const topRowIs = (text) => shows('#reports tbody tr:first-child', text);

async function visit(view) {
  await page.goto('about:blank');
  await page.goto(`${address}#${new URLSearchParams(view)}`);
}

before(async () => {
  const history = (_, i) => ({
    node: 'pump',
    time: start + i * 6 * hour,
    data: { n: i, in: { temp: i % 10 }, ...(i === 1 && { once: '=1' }) },
  });
  await send('put', { reports: Array.from({ length: reportCount }, history) });
  const fleet = (_, i) => ({
    node: `unit-${String(i).padStart(3, '0')}`,
    time: 'now-3h',
    data: {},
  });
  await send('put', { reports: Array.from({ length: 120 }, fleet) });
  await send('put', { node: markup, time: 'now-1h', data: { mode: 'eco' } });
  await send('put', `{"node":"${markup}","data":{"${markup}":9007199254740993,"s":"${markup}"}}`);
  await send('define', { coll: 'empty' });
});
afterEach(() => assert.deepEqual(offences.splice(0), []));
after(() => browser.close());

test('it asks for a token, and keeps it out of the URL', async () => {
  await visit({});
  await shows('.failed', 'needs a token');
  await page.getByLabel('Token').fill('wrong');
  await page.keyboard.press('Enter');
  await shows('.failed', 'does not know this token');
  await page.getByLabel('Token').fill('reader');
  await page.keyboard.press('Enter');
  await shows('#device-list', 'pump');
  assert.doesNotMatch(page.url(), /reader/);
  await page.getByLabel('Collection').selectOption('empty');
  await shows('nav', 'no reports yet');
});

test('devices are found and chosen by keyboard, a page at a time', async () => {
  await visit({ coll: 'reports' });
  await press('Show more');
  await shows('#device-list', 'unit-097');
  assert.equal(await page.locator('#device-list a').count(), 100);
  await page.getByRole('searchbox').pressSequentially('unit-11');
  await shows('#device-list li:first-child', /unit-110.*3 hours ago/);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await shows('#device-name:focus', 'unit-110');
  await shows('#chart-status', 'no numbers to chart');
  await page.getByRole('searchbox').fill('none');
  await shows('nav', 'No device’s name begins with “none”');
});

test('names and values stay text, and integers keep their digits', async () => {
  await visit({ coll: 'reports', node: markup });
  for (const where of [
    '#device-list',
    '#device-name',
    '#state dt',
    '#state dd',
    'figcaption',
    'thead',
    'td',
  ])
    await shows(where, markup);
  await shows('#state', '9007199254740993');
  await shows('#state div', /mode.*eco.*(hour|minutes) ago/);
  await topRowIs('9007199254740993');
  await shows('figcaption', 'From 9007199254740993 to');
  await page.locator('.plot').hover();
  assert.equal(await page.locator('#columns img').count(), 0);
});

test('reports are paged both ways, and the URL holds the page and the zone', async () => {
  await visit({ coll: 'reports', node: 'pump' });
  await shows('#total', '3,000 reports');
  await topRowIs('2999');
  await press('Older');
  await topRowIs('2979');
  await page.reload();
  await topRowIs('2979');
  await press('Newer');
  await topRowIs('2999');
  await press('Oldest');
  await shows('#reports tbody tr:last-child', '2022-01-01 00:00:00');
  await page.getByLabel('Time zone').selectOption('America/New_York');
  await shows('#reports tbody tr:last-child', '2021-12-31 19:00:00');
  await page.getByLabel('Date and time to jump to').fill('2022-07-01T08:00');
  await press('Jump');
  await topRowIs('2022-07-01 08:00:00');
  await press('Newer');
  await shows('#reports tbody tr:last-child', '2022-07-01 14:00:00');
  await page.goBack();
  await topRowIs('2022-07-01 08:00:00');
});

test('the chart zooms from years to single reports', async () => {
  await visit({ coll: 'reports', node: 'pump' });
  await page.getByRole('checkbox', { name: 'n', exact: true }).uncheck();
  await press('All');
  await shows('#chart-note', /^2022-01-01 00:00:00 to 2024-01-20.* mean of each 7 days/);
  assert.equal(await page.locator('.plot').count(), 1);
  await page.locator('.plot').hover();
  await shows('figcaption', /in\.temp.*: [\d.]+ \(0 to 9\)/);
  const { x, y, width } = await page.locator('.plot').boundingBox();
  await page.mouse.move(x + width / 2, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + 60, y + 50, { steps: 3 });
  await page.mouse.up();
  await shows('#chart-note', /^2022-12-.* to 2023-0[12]-.*Each point is a report/);
  await press('Zoom out');
  await shows('#chart-note', /^2022-1[01]-.* to 2023-0[34]-/);
});

test('a download has every field of the period', async () => {
  await visit({ coll: 'reports', node: 'pump', span: 'all' });
  await shows('#chart-note', 'mean');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    press('Download this period as CSV'),
  ]);
  const lines = (await readFile(await download.path(), 'utf8')).trimEnd().split('\n');
  assert.equal(lines.length, reportCount + 1);
  assert.equal(lines[0], 'key,node,time,received,n,in,once');
  assert.match(lines[2], /,'=1$/);
});

test('new reports arrive live, also where the collection cannot be watched', async () => {
  const { mongo } = JSON.parse(await send('info', {}));
  for (const layout of parseInt(mongo.version) < 6 ? ['key'] : ['key', 'timeseries']) {
    const device = { coll: `live-${layout}`, node: 'a' };
    await send('define', { coll: device.coll, layout });
    await send('put', { ...device, time: 'now-1h', data: { level: 1 } });
    await visit(device);
    await shows('#live', /Live|Checked/);
    await send('put', { ...device, data: { door: 'ajar' } });
    await topRowIs('ajar');
    await shows('#state', /level.*door.*ajar/);
    await shows('#total', '2 reports');
  }
});

test('a report that is late or a little ahead is in the state before the total', async () => {
  const device = { coll: 'skewed', node: 'a' };
  await send('put', { ...device, time: 'now-1m', data: { n: 1 } });
  await page.route('**/v1/count?*', () => {}, { times: 1 });
  await visit(device);
  await shows('#live', /Live|Checked/);
  await shows('#total', 'Counting…');
  // On a standalone, the page learns only of the newest report up to now.
  if ((await page.locator('#live').textContent()) !== 'Live') return;
  await send('put', { ...device, time: 'now+10m', data: { n: 77 } });
  await shows('#state', '77');
  await send('put', { ...device, time: 'now-1h', data: { n: 0, late: 'yes' } });
  await shows('#state', /77.*late.*yes/);
});

test('a device with hundreds of fields can be downloaded', async () => {
  const data = Object.fromEntries(
    Array.from({ length: 400 }, (_, i) => [`register_value_${i}`, i]),
  );
  await send('put', { coll: 'wide', node: 'a', data });
  await visit({ coll: 'wide', node: 'a' });
  await shows('#chart-note', 'Each point');
  await Promise.all([page.waitForEvent('download'), press('Download this period as CSV')]);
  await shows('#download-status', 'Downloaded 1 report.');
});

test('a hidden tab gives up its connection, and catches up when it is shown', async () => {
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  const device = { coll: 'hidden', node: 'a' };
  await send('put', { ...device, time: 'now-1m', data: { n: 1 } });
  await visit(device);
  await shows('#live', /Live|Checked/);
  await setHidden(true);
  await send('put', { ...device, data: { n: 88 } });
  while (JSON.parse(await send('stats', {})).watch.watchers > 0) await page.waitForTimeout(100);
  await setHidden(false);
  await topRowIs('88');
  await shows('#total', '2 reports');
});

test('it says when it is loading and when it has failed, and can try again', async () => {
  const held = new Promise((resolve) => page.route('**/v1/nodes?*', resolve, { times: 1 }));
  await visit({ coll: 'reports' });
  await shows('nav', 'Loading…');
  await (await held).abort();
  await shows('nav .failed', 'The server cannot be reached');
  await press('Try again');
  await shows('#device-list', 'pump');
});

test('it fits a narrow screen', async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await visit({ coll: 'reports', node: markup });
  await shows('figcaption', markup);
  await topRowIs(markup);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test('with a scope, it shows a device only for the time that it was the customer’s', async () => {
  const coll = 'meters';
  const reports = ['kept', 'moved', 'foreign'].flatMap((node) =>
    [1, 2, 3].map((n) => ({ node, time: start + n * hour, data: { kwh: n * 1111 } })),
  );
  await send('put', { coll, reports });
  const set = { customer: 'acme' };
  await send('label', { coll, node: 'kept', set });
  await send('label', { coll, node: 'moved', set, to: start + 3 * hour });
  await page.setViewportSize({ width: 1280, height: 900 });
  await page.evaluate(() => sessionStorage.clear());
  await visit({ coll, node: 'moved' });
  await page.getByLabel('Token').fill('portal');
  await page.keyboard.press('Enter');
  await topRowIs('2222');
  await shows('#total', '2 reports');
  await shows('figcaption', 'kwh');
  await shows('#device-list', 'kept');
  assert.doesNotMatch(await page.locator('body').innerText(), /foreign|3333/);
});
