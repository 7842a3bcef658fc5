// What /ui/graph answers, and what the page makes of it.

export interface Answer {
  version: string;
  /** The length of the window that the rates are of. */
  seconds: number;
  /** By id. Idle plugins and cases are left out. */
  plugins: Record<string, Figures>;
  cases: Record<string, number>;
  tags: { tag: string; filter: string; total: number; rate: number }[];
  /** Left out if the page has this version. */
  outline?: { inputs: Step[]; steps: Step[] };
}

export interface Figures {
  in: number;
  out: number;
  /** Of the workers' time. */
  share: number;
  /** The part of share that is spent waiting or, for an input, the share of its time that it is blocked. */
  waiting: number;
  perEvent: number;
}

export interface Step {
  kind: "input" | "filter" | "output" | "switch" | "case" | "unmatched";
  id: string;
  name?: string;
  file?: string;
  line?: number;
  when?: string;
  serial?: boolean;
  /** A switch's cases, or a case's steps. */
  steps?: Step[];
  reaches?: { id: string; conditional?: boolean }[];
}

/** All that one drawing is made from. */
export interface View {
  outline: import("./graph_outline.js").Outline;
  folds: import("./graph_folds.js").Folds;
  figures: Map<string, Figures>;
  caseRates: Map<string, number>;
  tags: Answer["tags"];
  hidesIdle: boolean;
  /** The class of a colour, by the id of the plugin that the diagnosis names and of each output that is down. */
  blamed: Map<string, string>;
}
