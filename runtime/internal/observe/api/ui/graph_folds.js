// Which cases of a pipeline are unfolded. A case keeps its id through reloads, and so stays as it was.

/** @import { Step } from "./graph_data.js" */
/** @import { Outline } from "./graph_outline.js" */

// A case starts folded if it, or its pipeline, has more filters than this.
const mostInCase = 8;
const mostInPipeline = 40;

export class Folds {
  /** The id of the plugin that was last looked for. The cases around it are open. */
  found = "";
  /** @type {boolean | null} What the reader chose for all cases. */
  #areAllOpen = null;
  /** @type {Map<string, boolean>} */
  #chosen = new Map();

  /**
   * @param {Step} branch
   * @param {Outline} outline
   */
  isOpen(branch, outline) {
    const chosen = this.#chosen.get(branch.id);
    if (chosen !== undefined) return chosen;
    if (outline.casesAround(this.found).includes(branch)) return true;
    return this.#areAllOpen ?? (outline.filters.length <= mostInPipeline && outline.filtersWithin(branch).length <= mostInCase);
  }

  /**
   * @param {string} branch
   * @param {boolean} isOpen
   */
  set(branch, isOpen) {
    this.#chosen.set(branch, isOpen);
  }

  /** @param {boolean} areOpen */
  setAll(areOpen) {
    this.found = "";
    this.#areAllOpen = areOpen;
    this.#chosen.clear();
  }

  /**
   * @param {string} plugin
   * @param {Outline} outline
   */
  reveal(plugin, outline) {
    this.found = plugin;
    for (const branch of outline.casesAround(plugin)) this.#chosen.delete(branch.id);
  }
}
