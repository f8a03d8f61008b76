import { request, stream } from './api.js';
import { counted, Loader, make } from './dom.js';
import { expiredBefore, expiredSlot } from './series.js';
import { iso } from './time.js';

const loader = new Loader('download-status');

export const stopDownload = () => loader.stop();

/**
 * The server must know a table's columns beforehand, so the reports are read twice.
 * @param {import('./chart.js').Subject} subject
 * @param {import('./series.js').Period} period
 */
export function downloadCsv({ device, definition }, period) {
  const expiry =
    expiredSlot(period, definition) === null
      ? ''
      : ` Reports before ${expiredBefore(definition)?.slice(0, 10)} have expired.`;
  const selection = { ...device, from: iso(period.from), to: iso(period.to) };
  loader.run(async (signal) => {
    const fields = new Set();
    let count = 0;
    for await (const rows of stream('scan', selection, signal)) {
      for (const key of rows.flatMap(({ data }) => Object.keys(data))) fields.add(key);
      loader.say(`Preparing ${counted((count += rows.length), 'report')}…`);
    }
    if (fields.size === 0) return `There is nothing to download in this period.${expiry}`;
    const response = await request(
      'scan',
      { ...selection, fields: [...fields], format: 'csv' },
      signal,
    );
    const href = URL.createObjectURL(await response.blob());
    make('a', { href, download: `${device.node ?? device.coll}.csv` }).click();
    URL.revokeObjectURL(href);
    return `Downloaded ${counted(count, 'report')}. The times in the file are UTC.${expiry}`;
  }, '');
}
