/** The README's blocks of commands, each as its lines, so that tests type what a reader would. */
const README = Deno.readTextFileSync(new URL("../../README.md", import.meta.url));

export const BLOCKS = [...README.matchAll(/```sh\n([^`]*)\n```/g)]
  .map(([, block]) => block.split("\n"));

export const [INSTALL, DAILY, FROM_SOURCE, SHELL, AGENT, FLOW] = BLOCKS;
