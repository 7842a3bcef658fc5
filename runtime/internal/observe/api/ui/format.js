const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const amount = (n) => compact.format(n);

export const percent = (share) => `${Math.round(100 * Math.min(share, 1))}%`;

export function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, name] = units.find(([size]) => seconds >= size) ?? [1e-9, "ns"];
  return `${Number((seconds / size).toPrecision(size >= 1 ? 2 : 3))} ${name}`;
}

const verdicts = {
  input_limited: ["good", () => "Keeping up with its input"],
  filter_cpu: ["busy", (plugin) => `Limited by CPU time in ${plugin}`],
  filter_blocked: ["busy", (plugin) => `Waiting in ${plugin}`],
  output_slow: ["busy", (plugin) => `Held back by ${plugin}`],
  output_down: ["bad", (plugin) => `${plugin} cannot deliver`],
  single_worker: ["busy", (plugin) => `Only one worker at a time gets through ${plugin}`],
};

export const tone = (diagnosis) => verdicts[diagnosis.verdict][0];

export const headline = (diagnosis) => verdicts[diagnosis.verdict][1](diagnosis.plugin);
