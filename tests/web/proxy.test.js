// The server is behind a reverse proxy, has no tokens, and allows one watch at a time.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { launch } from './browser.js';
import { address, send } from './server.js';

const browser = await launch();
const page = await browser.newPage();
page.setDefaultTimeout(20_000);
after(() => browser.close());

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

async function untilUnwatched() {
  while (JSON.parse(await send('stats', {})).watch.watchers > 0) await page.waitForTimeout(100);
}

test('the page loads, is live, and downloads by a POST', async () => {
  const device = { coll: 'wide', node: 'a' };
  const data = Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`long_name_${i}`, i]));
  await send('put', { ...device, time: 'now-1m', data });
  await page.goto(`${address.slice(0, -1)}#${new URLSearchParams(device)}`);
  await shows('#live', 'Live');
  await send('put', { ...device, data: { door: 'ajar' } });
  await shows('#total', '2 reports');
  await Promise.all([
    page.waitForRequest((request) => request.method() === 'POST'),
    page.getByRole('button', { name: 'Download this period as CSV' }).click(),
  ]);
  await shows('#download-status', /Downloaded \d report/);
});

test('an EventSource that is refused for want of room comes back', async () => {
  await page.goto(`${address}healthz`);
  await untilUnwatched();
  await send('put', { node: 'a', time: 1, data: {} });
  const rival = new AbortController();
  const { status, body } = await fetch(`${address}v1/watch`, { signal: rival.signal });
  assert.equal(status, 200);
  await body.getReader().read();

  await page.evaluate(() => {
    globalThis.heard = [];
    new EventSource('v1/watch').onmessage = ({ data }) => globalThis.heard.push(data);
  });
  const hears = (text) =>
    page.waitForFunction((text) => globalThis.heard.join().includes(text), text);
  await hears('overloaded');
  rival.abort();
  await hears('resume');
  await send('put', { node: 'a', time: 2, data: {} });
  await hears('a.0000000002');
});
