// Requests to the server, all of them for ops that change nothing.

/**
 * @typedef {{key: string, time: string, data: Record<string, unknown>}} Row
 * @typedef {{rows: Row[], first: string?, last: string?, has_prev: boolean,
 *   has_next: boolean}} Page
 * @typedef {{node_field: string?, horizon?: string, final_before?: string,
 *   summaries?: {every: string}}} Definition
 * @typedef {{name: string, definition: Definition?}} Collection
 * @typedef {{count: number, min: unknown, max: unknown, avg: unknown}} Figures
 * @typedef {{time: string, values: Record<string, Figures>}} Group
 * @typedef {{node: string, time: string?}} NodeEntry
 * @typedef {{
 *   collections: {collections: Collection[]},
 *   nodes: {nodes: NodeEntry[], last: string?, has_next: boolean},
 *   latest: {row: (Row & {times?: Record<string, unknown>})?},
 *   page: Page,
 *   count: {count: number},
 *   agg: {groups: Group[]},
 * }} Replies
 * @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Arguments
 * @typedef {{coll: string, node: string | undefined}} Device
 */

const longestQuery = 6000;

/** An error that the server gave. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** It is kept for this tab only, and never goes in a URL. */
export const token = {
  get: () => sessionStorage.getItem('token') ?? '',
  set: (/** @type {string} */ text) => sessionStorage.setItem('token', text),
};

/**
 * An integer that a double cannot hold stays as its digits, which `JSON.stringify` writes.
 * @param {string} text
 */
function parse(text) {
  return JSON.parse(text, (_key, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value,
  );
}

/** @param {unknown} value */
export function numberOf(value) {
  if (JSON.isRawJSON(value)) return Number(value.rawJSON);
  return typeof value === 'number' ? value : null;
}

/** @param {unknown} value */
export function textOf(value) {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * Arguments that are null or undefined are left out.
 * @param {string} op
 * @param {Arguments} args
 * @param {AbortSignal} signal
 */
export async function request(op, args, signal) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(args)) {
    for (const item of [value ?? []].flat()) query.append(name, String(item));
  }
  // A header is bytes, so the token goes as its UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get()));
  const headers = new Headers(bytes ? { Authorization: `Bearer ${bytes}` } : {});
  // This tells the server that a POST is from its own page, even behind a proxy.
  headers.set('X-Requested-With', 'riffle');
  const { format = 'json', ...body } = args;
  const response = await (String(query).length <= longestQuery
    ? fetch(`v1/${op}?${query}`, { headers, signal })
    : fetch(`v1/${op}?format=${format}`, {
        method: 'POST',
        body: JSON.stringify(body),
        headers,
        signal,
      }));
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const message = reply.message ?? `the server answered with status ${response.status}`;
  throw new Refusal(reply.error ?? { code: 'internal', message });
}

/**
 * @template {keyof Replies} Op
 * @param {Op} op
 * @param {Arguments} args
 * @param {AbortSignal} signal
 * @returns {Promise<Replies[Op]>}
 */
export async function ask(op, args, signal) {
  return parse(await (await request(op, args, signal)).text());
}

/**
 * The rows of each line, as it comes. Large integers are rounded here.
 * @param {'scan' | 'watch'} op
 * @param {Arguments} args
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Row[]>}
 */
export async function* stream(op, args, signal) {
  const { body } = await request(op, args, signal);
  const reader = /** @type {ReadableStream} */ (body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let rest = '';
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      const reply = JSON.parse(line);
      if (!reply.ok) throw new Refusal(reply.error);
      yield reply.rows;
    }
  }
}

/**
 * What went wrong, in plain words.
 * @param {unknown} error
 */
export function explain(error) {
  if (error instanceof TypeError) return 'The server cannot be reached.';
  if (!(error instanceof Refusal)) return `Something went wrong: ${error}.`;
  if (error.code === 'unauthorized') {
    return token.get()
      ? 'The server does not know this token. Enter another above.'
      : 'This server needs a token. Enter one above.';
  }
  if (error.code === 'unavailable') return 'The database cannot be reached at the moment.';
  if (error.code === 'overloaded') return 'The server is too busy at the moment.';
  if (error.code === 'timeout') return 'The database took too long to answer.';
  return `The server refused: ${error.message}.`;
}
