// Everything that is shown of the chosen device.
import { clearChart, followsReports, isChartLoading, showChart } from './chart.js';
import { part } from './dom.js';
import { stopDownload } from './download.js';
import { follow } from './live.js';
import { clearReports, isOnNewestPage, showReports, showTotal } from './reports.js';
import { State } from './state.js';
import { second } from './time.js';

const betweenRedraws = 10 * second;

export class DevicePanel {
  #subject;
  #closing = new AbortController();
  /** The chart waits for the state, which says what fields there are. */
  #hasState = false;
  #drawnAt = 0;
  #redraw = 0;

  /**
   * @param {import('./api.js').Device} device
   * @param {import('./api.js').Definition?} definition
   */
  constructor(device, definition) {
    part('device-name').textContent = device.node ?? device.coll;
    this.#subject = { device, definition, state: new State(device, () => this.#onState()) };
    this.showReports();
    const counting = showTotal(device, -Infinity);
    follow(
      device,
      (changedFrom) =>
        Promise.all([
          this.#subject.state.refresh(),
          isOnNewestPage() && showReports(device, true),
          counting.then(() =>
            this.#closing.signal.aborted ? undefined : showTotal(device, changedFrom),
          ),
        ]),
      this.#closing.signal,
    );
  }

  showReports() {
    showReports(this.#subject.device);
  }

  /** @param {string} [meanwhile] */
  showChart(meanwhile) {
    if (!this.#hasState) return;
    this.#drawnAt = Date.now();
    showChart(this.#subject, meanwhile);
  }

  close() {
    this.#closing.abort();
    clearTimeout(this.#redraw);
    this.#subject.state.close();
    clearChart();
    clearReports();
    stopDownload();
  }

  #onState() {
    if (!this.#hasState) {
      this.#hasState = true;
      this.showChart();
      return;
    }
    clearTimeout(this.#redraw);
    this.#redraw = setTimeout(
      () => {
        if (followsReports() && !isChartLoading()) this.showChart('');
      },
      this.#drawnAt + betweenRedraws - Date.now(),
    );
  }
}
