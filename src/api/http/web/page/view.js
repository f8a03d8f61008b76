// What is being looked at. It is kept in the URL, so that a link or the Back button restores it.

/**
 * @typedef {'coll' | 'search' | 'node' | 'tz' | 'field' | 'span' | 'from' | 'to' | 'at' | 'after'
 *   | 'before'} Key
 * @typedef {Partial<Record<Key, string | string[] | null>>} Changes
 */

/** These undo the choice of a page, of a period, and of all that belongs to one device. */
export const newestPage = { at: null, after: null, before: null };
export const usualPeriod = { span: null, from: null, to: null };
export const noDevice = { node: null, field: null, ...usualPeriod, ...newestPage };

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @param {Key} key */
export const get = (key) => parameters().get(key) ?? undefined;

/** @param {Key} key */
export const getAll = (key) => parameters().getAll(key);

/** @param {Changes} changes A null removes its key. */
export function linkTo(changes) {
  const changed = parameters();
  for (const [key, value] of Object.entries(changes)) {
    changed.delete(key);
    for (const item of [value ?? []].flat()) changed.append(key, item);
  }
  return `#${changed}`;
}

/** @param {Changes} changes */
export function go(changes) {
  location.hash = linkTo(changes);
}

/**
 * As `go`, but the Back button does not return to the view before.
 * @param {Changes} changes
 */
export function amend(changes) {
  location.replace(linkTo(changes));
}
