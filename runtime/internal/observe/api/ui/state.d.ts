// What /ui/state answers.

export interface State {
  host: string;
  version: string;
  uptime: number;
  pipelines: Pipeline[];
}

export interface Pipeline {
  name: string;
  /** The ids of the filters and outputs. */
  stages: string[];
  diagnosis: { verdict: string; plugin: string; evidence: string; advice: string };
  history: Record<string, number>[];
  in: number;
  out: number;
  workers: number;
  busy: number;
  queue: { type: string; events: number; fill: number };
  /** How many dead letters are held. */
  letters: number;
}
