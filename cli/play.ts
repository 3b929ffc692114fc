import { defineCommand } from "./command.ts";
import { paceFrom, play, PLAY_FLAGS } from "./player.ts";

export default defineCommand({
  operands: ["FILE"],
  details:
    "FILE is an asciicast of version 1, 2 or 3, from asciinema or 'sidechannel serve --record'.\nIt may be compressed, as FILE.gz or FILE.zst.",
  flags: PLAY_FLAGS,
  examples: ["relaykit play work.cast --speed 4 --idle-limit 1"],
  run: ({ operands: [file], flags }) => play(file, paceFrom(flags)),
});
