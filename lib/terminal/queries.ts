/**
 * The questions that a program can ask its terminal. The host sees to it that each gets one answer,
 * with no client, one or many, and clients keep them from their own terminals.
 */

/** The final bytes of the CSI sequences that may be queries. */
export const QUERY_FINALS = "cmnpqtuxS";

const QUERY = new RegExp(
  "^\\x1b(?:" + [
    /\[[=>]?0?c$/, // device attributes
    /\[\??[\d;]+n$/, // status, cursor position, colour scheme
    /\[\??\d+\$p$/, // a mode's state
    /\[>0?q$/, // name and version
    /\[\?u$/, // keyboard flags
    /\[\?4m$/, // xterm's way of encoding modified keys
    /\[(?:1[1345689]|2[01])(?:;\d+)?t$/, // window and cell sizes, titles
    /\[[01]?x$/, // line parameters
    /\[\?[\d;]+S$/, // graphics limits
    /Z$/, // identify
    /\](?:4|5|1\d|52);(?:[^;]*;)*\?/, // colours, clipboard
    /\]21;.*=\?/, // kitty's colours
    /\]22;\?/, // pointer shapes
    /\]5522;[^;]*type=read/, // kitty's clipboard
    /\]99;[^;]*p=\?/, // notification support
    /\]1337;(?:Capabilities|ReportCellSize|ReportVariable)/,
    /P\d*[$+]q/, // settings, terminfo
    /_G[^;]*a=q/, // image support
  ].map(({ source }) => source).join("|") + ")",
);

/** Asked of a driver's terminal each time, and answered by it alone. */
const RELAYED = new RegExp(
  "^\\x1b(?:" + [
    /\[=0?c$/,
    /\[1[1359](?:;\d+)?t$/,
    /\](?:5|21|22|99);/,
    /\]1337;(?:Capabilities|ReportCellSize)/,
    /P\+q/,
  ].map(({ source }) => source).join("|") + ")",
);

export function isQuery(sequence: string): boolean {
  return QUERY.test(sequence);
}

/** Whether `query` is passed to a driver's terminal. The clipboard and titles are never read. */
export function isRelayed(query: string): boolean {
  return RELAYED.test(query);
}
