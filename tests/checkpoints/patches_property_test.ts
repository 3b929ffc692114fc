import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { Checkout } from "./checkout.ts";
import { cases, START, turnScript } from "./random_changes.ts";
import { apply, Recorded } from "./recorded.ts";

Deno.test("applying each turn's patch to the files before it gives the files after it", async () => {
  const turns = fc.array(turnScript, { minLength: 3, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(turns, async (scripts) => {
      using shop = new Checkout(START);
      await using session = new Recorded(shop);
      const played = [];
      for (const [at, script] of scripts.entries()) {
        shop.sh(
          `cp -a . ../${at}; rm -rf ../${at}/.git; find ../${at}/* -type d -empty -delete || :`,
        );
        played.push({ turn: await session.turn(script), files: shop.files() });
      }
      Deno.removeSync(`${shop.top}/.git`, { recursive: true });
      for (const [at, { turn, files }] of played.entries()) {
        const diff = await session.diff(turn);
        assertEquals(diff.notes, []);
        apply(shop, diff, `${shop.root}/${at}`);
        assertEquals(shop.files(`${shop.root}/${at}`), files, `turn ${at + 1}`);
      }
    }),
    cases(10),
  );
});
