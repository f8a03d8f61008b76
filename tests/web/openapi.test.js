import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Validator } from '@seriousme/openapi-schema-validator';

import { address, send } from './server.js';

const document = await (await fetch(`${address}v1/openapi.json`)).json();

test('it is valid OpenAPI', async () => {
  assert.deepEqual(await new Validator().validate(document), { valid: true });
});

test('it has every op but auth, with its fields and an example that runs', async () => {
  const { ops } = JSON.parse(await send('help', {}));
  assert.equal(document.paths['/v1/auth'], undefined);
  let cursor;
  for (const { op, fields } of ops.filter(({ op }) => op !== 'auth')) {
    const { get, post } = document.paths[`/v1/${op}`];
    const { schema, example } = post.requestBody.content['application/json'];
    assert.deepEqual(
      fields.filter((field) => !schema.properties[field]),
      [],
    );
    const { status } = await fetch(`${address}v1/${op}?unknown`);
    assert.equal(status, get ? 400 : 405, op);
    if (op === 'watch') continue;
    const reply = await send(op, fields.includes('cursor') ? { ...example, cursor } : example);
    cursor ??= JSON.parse(reply).cursor;
  }
});
