// Everything that is shown of the chosen device.
import { clearChart, followsReports, isChartLoading, showChart } from './chart.js';
import { part } from './dom.js';
import { stopDownload } from './download.js';
import { follow } from './live.js';
import { clearReports, isOnNewestPage, showReports } from './reports.js';
import { State } from './state.js';
import { second } from './time.js';
import { clearTotal, refreshTotal, showTotal } from './total.js';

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
    showTotal(device);
    const refresh = (/** @type {import('./live.js').News} */ news) => {
      refreshTotal(device, news.earliest);
      return Promise.all([
        this.#subject.state.refresh(news),
        isOnNewestPage() && showReports(device, true),
      ]);
    };
    follow(device, refresh, this.#closing.signal);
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
    clearTotal();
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
