// The peer: a gateway as one would write it on Node, with one query for each request.
//
//   node gateway.js --listen 127.0.0.1:PORT --mongo URI

import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';

import { MongoClient } from 'mongodb';

import { ops } from './ops.js';

const { values: flags } = parseArgs({
  options: {
    listen: { type: 'string', default: '127.0.0.1:7411' },
    mongo: { type: 'string', default: 'mongodb://127.0.0.1:27017/riffle' },
  },
});
const mongo = new MongoClient(flags.mongo, { writeConcern: { w: 'majority', journal: true } });
const database = (await mongo.connect()).db();

/**
 * @param {string} line
 * @returns {Promise<string>}
 */
async function answer(line) {
  try {
    /** @type {import('./ops.js').Request} */
    const request = JSON.parse(line);
    const members = await ops[request.op](database.collection(request.coll), request);
    return JSON.stringify({ ok: true, ...members });
  } catch (error) {
    return JSON.stringify({ ok: false, error: { message: String(error) } });
  }
}

/**
 * Pipelined requests run at once, and are answered in order.
 * @param {import('node:net').Socket} socket
 * @returns {void}
 */
function converse(socket) {
  let answered = Promise.resolve();
  createInterface({ input: socket })
    .on('error', () => socket.destroy())
    .on('line', (line) => {
      const reply = answer(line);
      answered = answered.then(async () => void socket.write(`${await reply}\n`));
    });
}

const [host, port] = flags.listen.split(':');
createServer({ noDelay: true }, converse).listen(Number(port), host, () => {
  console.log(`the peer on Node ${process.versions.node} listens on ${flags.listen}`);
});
