// Riffle's `page`, `put` and `latest` for the `key` layout, with the same documents and rows.

import pagination from 'mongo-cursor-pagination';

/**
 * @typedef {object} Request
 * @property {keyof typeof ops} op
 * @property {string} coll
 * @property {string} node
 * @property {number} [from] Epoch seconds, as is `time`.
 * @property {number} [time]
 * @property {Record<string, unknown>} [data]
 *
 * @typedef {{ _id: string, nodeId: string, createTime: Date }} Report
 * @typedef {import('mongodb').Collection<Report>} Reports
 * @typedef {(reports: Reports, request: Request) => Promise<object>} Op
 */

const pageRows = 1000;
pagination.config.MAX_LIMIT = pageRows;

/** @type {(node: string, seconds: number) => string} */
const keyOf = (node, seconds) => `${node}.${String(seconds).padStart(10, '0')}`;

/**
 * The slash comes just after the dot.
 * @type {(request: Request) => import('mongodb').Filter<Report>}
 */
const filterOf = ({ node, from = 0 }) => ({ _id: { $gte: keyOf(node, from), $lt: `${node}/` } });

/** @type {(report: Report) => object} */
const rowOf = ({ _id, nodeId, createTime, ...data }) => ({
  key: _id,
  node: nodeId,
  time: new Date(1000 * Number(_id.slice(-10))),
  received: createTime,
  data,
});

/** @type {Op} */
async function page(reports, request) {
  // One more than a page tells whether there is a next, and all come in one round trip.
  const found = await reports
    .find(filterOf(request), { sort: { _id: 1 }, limit: pageRows + 1, batchSize: pageRows + 2 })
    .toArray();
  return { has_next: found.length > pageRows, rows: found.slice(0, pageRows).map(rowOf) };
}

/** @type {Op} */
async function paginate(reports, request) {
  // The library's types allow only ObjectIds as `_id`.
  const { results, next, hasNext } = await pagination.find(/** @type {never} */ (reports), {
    query: filterOf(request),
    limit: pageRows,
    sortAscending: true,
  });
  return { last: next, has_next: hasNext, rows: /** @type {Report[]} */ (results).map(rowOf) };
}

/** @type {Op} */
async function put(reports, { node, time = Math.floor(Date.now() / 1000), data }) {
  const key = keyOf(node, time);
  await reports.insertOne({ _id: key, nodeId: node, createTime: new Date(), ...data });
  return { key, status: 'stored' };
}

/** @type {Op} */
async function latest(reports, request) {
  const report = await reports.findOne(filterOf(request), { sort: { _id: -1 } });
  return { row: report && rowOf(report) };
}

export const ops = { page, paginate, put, latest };
