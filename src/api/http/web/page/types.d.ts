// What the page uses of dygraphs, and the parts of JSON that TypeScript's library lacks.

type Tick = { v: number; label: string };
type Ticker = (from: number, to: number, pixels: number, option: unknown, graph: Dygraph) => Tick[];

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  static dateTicker: Ticker;
  static dateAxisLabelFormatter: unknown;
  static defaultInteractionModel: object;
  constructor(area: HTMLElement, rows: unknown[][], options: Record<string, unknown>);
  destroy(): void;
}

interface JSON {
  parse(
    text: string,
    reviver: (key: string, value: unknown, context: { source: string }) => unknown,
  ): any;
  rawJSON(text: string): { rawJSON: string };
  isRawJSON(value: unknown): value is { rawJSON: string };
}
