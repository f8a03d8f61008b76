// The server under test, which the integration suite starts and names in RIFFLE_URL.
import assert from 'node:assert/strict';

export const address = process.env.RIFFLE_URL;
assert(address, 'these tests are run by tools/test');

/** Sends an op with the admin's token, and gives the text of its reply. */
export async function send(op, request) {
  const body = typeof request === 'string' ? request : JSON.stringify(request);
  const headers = { Authorization: 'Bearer boss' };
  const response = await fetch(`${address}v1/${op}`, { method: 'POST', headers, body });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return text;
}
