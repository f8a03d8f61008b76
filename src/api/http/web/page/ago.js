// Times as in `3 hours ago`, which stay true while the page is open.
import { make } from './dom.js';
import { clockText, day, hour, iso, minute, second } from './time.js';

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [
  ['year', 365 * day],
  ['day', day],
  ['hour', hour],
  ['minute', minute],
];

/**
 * @param {number} time
 */
function agoText(time) {
  const distance = time - Date.now();
  const unit = units.find(([, length]) => Math.abs(distance) >= length);
  if (!unit) return 'just now';
  return new Intl.RelativeTimeFormat('en').format(Math.trunc(distance / unit[1]), unit[0]);
}

/** @param {number} time */
export const ago = (time) =>
  make('time', { dateTime: iso(time), title: clockText(time) }, agoText(time));

setInterval(() => {
  for (const element of document.querySelectorAll('time')) {
    element.textContent = agoText(Date.parse(element.dateTime));
  }
}, 10 * second);
