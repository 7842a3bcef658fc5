// A pipeline's steps, with what lies around and within each.

/** @import { Step } from "./graph_data.js" */

export class Outline {
  /** @type {Map<string, Step>} The inputs, filters and outputs, in the order written. */
  plugins = new Map();
  /** @type {Map<string, Step[]>} */
  #casesAround = new Map();
  /** @type {Map<string, Step[]>} */
  #filtersWithin = new Map();

  /** @param {{ inputs: Step[], steps: Step[] }} written */
  constructor({ inputs, steps }) {
    this.inputs = inputs;
    this.steps = steps;
    this.#index([...inputs, ...steps], []);
    this.filters = [...this.plugins.values()].filter((plugin) => plugin.kind === "filter");
    this.outputs = [...this.plugins.values()].filter((plugin) => plugin.kind === "output");
    this.hasFolds = [...this.#filtersWithin.values()].some((filters) => filters.length > 0);
  }

  /**
   * @param {Step[]} steps
   * @param {Step[]} around
   */
  #index(steps, around) {
    for (const step of steps) {
      if (step.kind === "switch") {
        for (const branch of step.steps ?? []) {
          this.#filtersWithin.set(branch.id, []);
          this.#index(branch.steps ?? [], [...around, branch]);
        }
        continue;
      }
      this.plugins.set(step.id, step);
      this.#casesAround.set(step.id, around);
      if (step.kind !== "filter") continue;
      for (const branch of around) this.filtersWithin(branch).push(step);
    }
  }

  /**
   * Outermost first.
   * @param {string} plugin
   */
  casesAround(plugin) {
    return this.#casesAround.get(plugin) ?? [];
  }

  /**
   * At any depth.
   * @param {Step} branch
   */
  filtersWithin(branch) {
    return this.#filtersWithin.get(branch.id) ?? [];
  }

  /**
   * Gives the plugins whose ids hold a text, the closest matches first.
   * @param {string} text
   */
  search(text) {
    const wanted = text.trim().toLowerCase();
    if (wanted === "") return [];
    /** @param {Step} plugin */
    const distance = ({ id }) => (id.toLowerCase() === wanted ? -1 : Math.sign(id.toLowerCase().indexOf(wanted)));
    return [...this.plugins.values()].filter(({ id }) => id.toLowerCase().includes(wanted)).sort((a, b) => distance(a) - distance(b));
  }
}
