// What the routes of the tap and of dead letters answer. Events and values are the text of their JSON.

/** A piece of a value, or a count of characters that are left out. */
export interface Part {
  text?: string;
  changed?: boolean;
  omitted?: number;
}

export interface Change {
  field: string;
  /** Null for a field that was added. */
  before: Part[] | null;
  /** Null for a field that was removed. */
  after: Part[] | null;
}

export interface Step {
  plugin: string;
  changes: Change[];
  emitted: number;
  dropped: boolean;
  deadLetter: string;
  tooLarge: boolean;
}

export interface Sample {
  /** Empty if it was too large to copy. */
  event: string;
  /** The event after the last step, or empty. */
  result: string;
  steps: Step[];
}

/** A filter or output. Its key stays with it through a reload, and its id may not. */
export interface Stage {
  key: string;
  id: string;
  name: string;
  kind: string;
}

export interface Choices {
  generation: string;
  stages: Stage[];
  pipelines: string[];
}

export interface Group {
  plugin: string;
  pattern: string;
  reason: string;
  varies: boolean;
  count: number;
  first: string;
  last: string;
  /** Where the newest letter is. */
  newest: string;
}

export interface Summary {
  groups: Group[];
  omitted: number;
  unread: number;
}

export interface Letter {
  time: string;
  reason: string;
  retryable: boolean;
  event: string;
}
