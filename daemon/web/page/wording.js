// The daemon words its messages for a terminal and for scripts. These name the page's buttons and fields instead.

/** @type {[RegExp, string][]} */
const REPLACEMENTS = [
  [/ \(`eitctl [^`]*`\)/g, ""],
  [/; `eitctl status` [^.]*/g, ""],
  [/`eitctl baseline --restore`/g, "“Undo last baseline”, under “Baseline…”,"],
  [/run `eitctl baseline[^`]*`/g, "press “Baseline…”"],
  [/`eitctl baseline[^`]*`/g, "“Baseline…”"],
  [/`eitctl start[^`]*`/g, "“New…”"],
  [/`eitctl resume`/g, "“Resume”"],
  [/`(eitctl )?finish`/g, "“Finish…”"],
  [/ Images follow at \S+/, ""],
  [/^The request: regions\[\d+\]\.x_mm and y_mm/, "x and y"],
  [/^The request: (regions\[\d+\]\.)?([a-z]+)(_[a-z]+)?/, "The $2"],
];

/** Never pass it a user's text. @param {string} text */
export const reword = (text) => REPLACEMENTS.reduce((result, [from, to]) => result.replace(from, to), text);
