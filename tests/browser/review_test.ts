/** A task is reviewed, corrected, forked and landed from the page. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { sh } from "../tasks/shop.ts";
import { withAgents } from "../web/server.ts";
import { DEVICES, launch, openPage } from "./browser.ts";

const BEFORE = `/** Adds up a basket. */
export function total(items: Item[]): number {
  return items.length;
}
`;
const AFTER = `/** Adds up a basket. */
export function total(items: Item[]): number {
  /* Prices are in cents,
     and never <img src=x onerror="document.title='run'"> */
  const label = "sum\u202e";
  return items.reduce((sum, { price, quantity }) => sum + price * quantity * 1.0, 0);
}
`;

/** Runs what a prompt names as `run:FILE`, and keeps every line that it is sent. */
const AGENT = `while printf 'ask> '; IFS= read -r line; do
  case $line in run:*) sh "$HOME/\${line#run:}";; esac; done`;

for (const device of Object.keys(DEVICES)) {
  e2e(`a review on a ${device}`, async (box, t) => {
    const { web, start } = await withAgents(box);
    const repo = box.path("repo");
    box.write("repo/src/total.ts", BEFORE);
    sh(repo, "git config user.name T; git config user.email t@t; git add .; git commit -qm total");
    box.write("after.ts", AFTER);
    box.write("first", 'cp "$HOME/after.ts" src/total.ts; git commit -qam sum');
    box.write(
      "second",
      "rm notes.txt; mkdir many; for n in $(seq 60); do seq 500 >many/$n.txt; done",
    );
    await start("cart", { worktree: true, command: ["sh", "-c", AGENT], promptPattern: "ask> $" });
    for (const text of ["run:first", "run:second"]) {
      await web.ok("/sessions/cart/turns?wait=true", { text });
    }
    // What the page sends stays in the inbox, where it can be read whole.
    const hold = () => web.ok("/sessions/cart/inbox", { type: "hold" });
    const takeSent = async () => {
      const { messages } = await web.ok("/sessions/cart/inbox");
      for (const { id } of messages) await web.ok("/sessions/cart/inbox", { type: "drop", id });
      return messages.map(({ text }) => text);
    };
    await hold();

    await using browser = await launch();
    const { page, check } = await openPage(browser, web, device);
    const button = (name) => page.getByRole("button", { name, exact: true });
    const shows = (text) => page.getByText(text).first().waitFor();
    const line = (text) => page.locator(".line", { hasText: text });
    const compare = (label) => page.getByLabel("Changes of").selectOption({ label });
    await page.getByRole("link", { name: /^cart/ }).click();
    await page.getByRole("link", { name: "Changes", exact: true }).click();

    await t.step(
      "many files are a list that can be searched, and a long one is drawn in parts",
      async () => {
        await shows("62 files changed");
        assertEquals(await page.locator(".line").count(), 0);
        await check("review-list");
        await page.getByLabel("Find a file").fill("/60");
        await page.locator("summary", { hasText: "many/60.txt" }).click();
        await page.getByRole("button", { name: /^Show more/ }).click();
        await line("+500").waitFor();
      },
    );

    await t.step("against the base, a line names its turn and leads there", async () => {
      const { directory } = await web.ok("/sessions/cart");
      sh(directory, "echo '// mine' >>src/total.ts");
      await compare("Against main");
      await page.getByLabel("Find a file").fill("total");
      await page.locator("summary", { hasText: "total.ts" }).click();
      await shows("No turn is known");
      assertEquals(await page.locator(".author").allInnerTexts(), [
        "cart, turn 1, pattern",
        "No turn is known",
      ]);
      await check("review-blame");
      sh(directory, "git checkout -q src/total.ts");
      await page.getByRole("link", { name: "cart, turn 1" }).click();
      await shows("1 file changed");
    });

    await t.step("a turn's diff is highlighted, and nothing in it runs", async () => {
      await compare("Turn 1: run:first");
      await shows("1 file changed");
      assertEquals(await line("const label").locator(".hljs-keyword").innerText(), "const");
      assertStringIncludes(
        await line("and never").locator(".hljs-comment").innerText(),
        "<img src=x",
      );
      assertStringIncludes(await line("const label").innerText(), "<U+202E>");
      assertEquals(await page.locator(".changes img").count(), 0);
    });

    await t.step("comments are made by touch and by keys, and outlast a reload", async () => {
      await line("Prices are").click();
      await page.keyboard.type("Say which currency.");
      await line("and never").click();
      await page.getByLabel("Your comment on lines 3-4").waitFor();
      await check("review-comment");
      await button("Done").click();
      await button("Comment on line 2").focus();
      for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
      await page.keyboard.type("Keep a `count` too.");
      await page.reload();
      await page.locator(".comment", { hasText: "Keep a `count` too." }).waitFor();
      await compare("Against main");
      await shows("62 files changed");
      await page.getByText("2 comments, not sent").click();
      await check("review-gathered");
    });

    await t.step("they go as one prompt, once, although the reply is lost", async () => {
      const cut = async (route) => (await route.fetch(), route.abort());
      await page.route("**/turns", cut, { times: 1 });
      await button("Send to the agent").click();
      await shows("cannot be reached");
      await button("Send to the agent").click();
      await shows("Sent 2 comments");
      const sent = await takeSent();
      assertEquals(sent.length, 1);
      assertMatch(
        sent[0],
        /1\. src\/total\.ts, lines 3-4 in the diff of turn 1:\n> \+ {2}\/\* Prices.*\n> \+ +and never.*\n\nSay which currency\.\n\n2\. src\/total\.ts, removed line 3 .*\n> - {2}return items\.length;\n\nKeep a `count` too\.$/,
      );
      assertEquals(await page.getByRole("region", { name: "Your comments" }).count(), 0);
    });

    await t.step("a diff that comes after its turn was left closes no comment", async () => {
      await compare("Turn 1: run:first");
      await line("const label").waitFor();
      const held = [];
      await page.route("**/diff?turn=*", (route) => held.push(route));
      const heldFor = (turn) => held.find((route) => route.request().url().endsWith(`=${turn}`));
      await compare("Turn 2: run:second");
      const late = await until(() => heldFor(2));
      await compare("Turn 1: run:first");
      await line("const label").click();
      await page.keyboard.type("Too ");
      await late.continue();
      await (await late.request().response()).finished();
      await page.keyboard.type("long", { delay: 50 });
      assertEquals(await page.getByLabel(/^Your comment on/).inputValue(), "Too long");
      for (const route of held) if (route !== late) await route.continue();
      await page.unroute("**/diff?turn=*");
      await button("Discard").click();
      await compare("The whole session");
    });

    await t.step("an undo names its files, and two devices take back one turn", async () => {
      const other = await openPage(browser, web, device === "desk" ? "phone" : "desk");
      await other.page.goto(`${web.origin}/#/sessions/cart/changes`);
      const slow = Promise.withResolvers();
      await other.page.route("**/undo", async (route) => (await slow.promise, route.continue()));
      await other.page.getByRole("button", { name: "Undo…" }).click();
      await other.page.getByRole("button", { name: "Undo turn 2" }).click();
      await button("Undo…").click();
      await shows(/takes back what turn 2 did to many\/1\.txt.* and 53 more/);
      await check("review-undo");
      await button("Undo turn 2").click();
      await shows("1 file changed");
      slow.resolve();
      await other.page.getByText("Turn 2 is undone").waitFor();
      assertEquals((await web.ok("/sessions/cart/diff?base=true")).files.length, 1);
      await compare("Turn 2, undone: run:second");
      await button("Redo…").waitFor();
    });

    await t.step("a fork says what it will have, and opens", async () => {
      await compare("Turn 1: run:first");
      await button("Fork…").click();
      await shows("with the files as they were after turn 1");
      await check("review-fork");
      await button("Start the fork").click();
      await page.getByRole("heading", { name: "cart-fork" }).waitFor();
      assertEquals(
        (await web.ok("/sessions/cart-fork/diff?base=true")).files[0].path,
        "src/total.ts",
      );
      await page.goBack();
    });

    await t.step("a landing lists its steps, and a failed check goes to the agent", async () => {
      sh(repo, "commit theirs; git config relaykit.check 'echo 1 test fails; false'");
      const landing = page.getByRole("region", { name: "Land" });
      await button("Land…").click();
      await shows("Merge in 1 newer commit of main");
      await shows("Add 1 commit to main");
      await button("Land on main").click();
      await landing.locator("pre", { hasText: "1 test fails" }).waitFor();
      await check("review-land");
      await button("Hand it to the agent").click();
      await shows("Sent to cart");
      assertMatch((await takeSent()).join(), /echo 1 test fails; false/);

      await page.setViewportSize({ width: 360, height: 740 });
      await page.evaluate('document.documentElement.style.fontSize = "150%"');
      for (const panel of ["Redo", "Fork", "Land"]) {
        if (panel === "Redo") await compare("Turn 2, undone: run:second");
        else await compare("Turn 1: run:first");
        if (panel === "Land") await line("const label").click();
        await button(`${panel}…`).click();
        await page.getByRole("region", { name: panel }).getByRole("button").waitFor();
        assertEquals(await page.evaluate("document.documentElement.scrollWidth"), 360, panel);
        const directory = Deno.env.get("SCREENSHOTS");
        const path = `${directory}/review-large-${panel}-${device}.png`;
        if (directory) await page.screenshot({ path, fullPage: panel !== "Redo" });
      }
      await button("Discard").click();
      await landing.getByLabel("How").selectOption("squash");
      await landing.getByLabel("Message").fill("Add up prices");
      await landing.getByLabel("Check").fill("test -e theirs");
      await page.route("**/land", async (route) => (await route.fetch(), route.abort()), {
        times: 1,
      });
      await button("Land on main").click();
      await shows(/Landed on main, as \w{7}/);
      assertEquals(sh(repo, "git log -1 --format=%s --name-only"), "Add up prices\n\nsrc/total.ts");
      await button("Land…").waitFor({ state: "detached" });
      // This goes with the worktree.
      await button("Undo…").waitFor({ state: "detached" });
      await line("const label").waitFor();
    });
  });
}
