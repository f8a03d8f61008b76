import assert from 'node:assert/strict';
import { test } from 'node:test';

import { InfluxDB, Point, setLogger } from '@influxdata/influxdb-client';

import { address, send } from './server.js';

setLogger({ warn() {}, error() {} });

async function write(token, precision, points) {
  const options = { maxRetries: 0, batchSize: 5000, gzipThreshold: 1000 };
  const writer = new InfluxDB({ url: address, token }).getWriteApi(
    'org',
    'bucket',
    precision,
    options,
  );
  writer.writePoints(points);
  await writer.close();
}

test('every type and every awkward character arrives as it was sent', async () => {
  const text = 'a "b", c=\\d\nclient,device=x injected=1 ü';
  const point = new Point('my client')
    .tag('device', 'pump 1,a=b')
    .tag('si te', 'é')
    .floatField('a b,c=d', 1)
    .intField('int', -5)
    .uintField('big', '9007199254740993')
    .booleanField('on', false)
    .stringField('text', text)
    .timestamp(new Date('2024-05-01T12:00:00.123Z'));
  await write('writer', 'ns', [point]);
  const reply = await send('page', { coll: 'my client' });
  const { rows } = JSON.parse(reply);
  assert.deepEqual(
    rows.map(({ node, time }) => [node, time]),
    [['pump 1,a=b,si te=é', '2024-05-01T12:00:00.123Z']],
  );
  assert(reply.includes('{"a b,c=d":1.0,"big":9007199254740993,"int":-5,"on":false,'), reply);
  assert.equal(rows[0].data.text, text);
});

test('a large batch, which the client zips, is stored in each precision', async () => {
  for (const precision of ['s', 'ms', 'us', 'ns']) {
    const point = (_, i) =>
      new Point('batch')
        .tag('host', `h${i % 10}`)
        .intField(precision, i)
        .timestamp(new Date(1714564800000 + 1000 * i));
    await write('writer', precision, Array.from({ length: 1000 }, point));
  }
  assert.equal(JSON.parse(await send('count', { coll: 'batch' })).count, 1000);
  const { row } = JSON.parse(await send('latest', { coll: 'batch', node: 'h9' }));
  assert.deepEqual(row.data, { s: 999, ms: 999, us: 999, ns: 999 });
});

test('the client is told why a write failed', async () => {
  const point = new Point('client').floatField('_id', 1);
  await assert.rejects(write('wrong', 's', [point]), { statusCode: 401, code: 'unauthorized' });
  await assert.rejects(write('writer', 's', [point]), {
    statusCode: 400,
    message: /line 1: .*_id/,
  });
});
