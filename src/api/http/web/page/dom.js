// Whatever a device sent reaches the page through `make` or `textContent`, and so stays text.
import { explain } from './api.js';

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} id
 * @param {() => void} action
 */
export function onSubmit(id, action) {
  part(id).addEventListener('submit', (event) => {
    event.preventDefault();
    action();
  });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Runs one task at a time for a part of the page, and says in words how it stands. */
export class Loader {
  #status;
  #current = new AbortController();
  isBusy = false;

  /** @param {string} statusId */
  constructor(statusId) {
    this.#status = part(statusId);
  }

  /** @param {string} words */
  say(words) {
    this.#status.textContent = words;
    this.#status.classList.remove('failed');
  }

  stop() {
    this.#current.abort();
    this.isBusy = false;
    this.say('');
  }

  /**
   * Cancels the task before it. A task that is quick never says that it is loading.
   * @param {(signal: AbortSignal) => Promise<string | void>} task Gives the words to leave showing.
   * @param {string} [meanwhile]
   */
  async run(task, meanwhile = 'Loading…') {
    this.#current.abort();
    const { signal } = (this.#current = new AbortController());
    this.isBusy = true;
    const slow = setTimeout(() => meanwhile && !signal.aborted && this.say(meanwhile), 200);
    try {
      const words = await task(signal);
      if (!signal.aborted) this.say(words ?? '');
    } catch (error) {
      if (signal.aborted) return;
      const again = make('button', { onclick: () => this.run(task, meanwhile) }, 'Try again');
      this.#status.replaceChildren(explain(error), ' ', again);
      this.#status.classList.add('failed');
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) this.isBusy = false;
    }
  }
}
