// What /ui/state answers. Times are in ISO 8601.

export interface State {
  host: string;
  version: string;
  started: string;
  uptime: number;
  now: string;
  /** When a reload last succeeded. */
  reloaded?: string;
  stopping: boolean;
  /** Those of every pipeline and of the process, oldest first. */
  problems: Problem[];
  pipelines: Pipeline[];
}

export type Status = "green" | "yellow" | "red";

export interface Problem {
  code: string;
  status: Status;
  /** Empty for the process as a whole. */
  pipeline: string;
  /** Empty for a pipeline as a whole. */
  plugin: string;
  since: string;
  last: string;
  summary: string;
  cause?: string;
  advice: string;
  /** A loss has its total since the start, in its unit. */
  lost?: number;
  unit?: string;
}

export interface Diagnosis {
  verdict: string;
  plugin: string;
  evidence: string;
  advice: string;
}

export interface Counts {
  in: number;
  /** The sum over the outputs. */
  delivered: number;
  dropped: number;
  deadLettered: number;
}

/** Counts for each second, and shares of the time. */
export interface Rates extends Counts {
  backpressure: number;
  busy: number;
}

export interface Point extends Rates {
  /** In seconds. */
  age: number;
}

export interface Pipeline {
  name: string;
  outputs: number;
  /** The ids of the outputs that have the problem output_down. */
  down: string[];
  workers: number;
  finished: boolean;
  status: Status;
  diagnosis: Diagnosis;
  rates: Rates;
  totals: Counts;
  /** Oldest first. */
  history: Point[];
  queue: { type: string; events: number; fill: number };
  /** How many dead letters are held. */
  letters: number;
}
