// Bars, with a whisker where a share has an interval.

import { element } from "./shared/dom.js";

const exactly = (share) => `${100 * share}%`;

export function bar(share, [low, high], colour) {
  const whisker = low !== null && low !== undefined && element("b", { style: { "--low": exactly(low), "--high": exactly(high) } });
  const filled = element("i", { style: { "--share": exactly(share ?? 0), background: colour } });
  return element("span", { className: "bar", ariaHidden: true }, filled, whisker);
}

/** A share that is too small for a whole per cent keeps a decimal. */
export const figure = (share) => (100 * share).toFixed(share > 0 && share < 0.0095 ? 1 : 0);
export const withInterval = (share, low, high) => `${figure(share)}%${low === null ? "" : ` (${figure(low)}–${figure(high)})`}`;
