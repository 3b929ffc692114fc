/** What the page shows is current, what matters can be found, and an outage is got over. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { asked, command, crash, flow, HOLD, human, release } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { withAgents } from "../web/server.ts";
import { DEVICES, launch, openPage } from "./browser.ts";

for (const device of Object.keys(DEVICES)) {
  e2e(`the page on a ${device} stays true, and keeps what matters in view`, async (box, t) => {
    const { web, start } = await withAgents(box);
    await using browser = await launch();
    const { page, check } = await openPage(browser, web, device);
    const button = (name) => page.getByRole("button", { name, exact: true });
    const shows = (text) => page.getByText(text).first().waitFor();
    const step = (id) => page.locator("summary", { has: page.getByText(id, { exact: true }) });
    const go = (place) => page.goto(`${web.origin}/#/${place}`);
    const height = () => page.evaluate("document.documentElement.scrollHeight");
    page.on("dialog", (dialog) => dialog.accept());

    await t.step("a run shows live output, each attempt, its items and why it failed", async () => {
      const forEach = Array.from({ length: 40 }, (_, at) => `package-${at + 1}`);
      const runner = box.spawn(flow(box, [
        command("red", "seq 5000; printf '\\033[31mbad\\033[0m\\n'; exit 1", {
          onNonZero: "record",
        }),
        command("flaky", `echo "take $FLOWS_ATTEMPT"; [ $FLOWS_ATTEMPT = 2 ] && ${HOLD}`, {
          maxIterations: 2,
        }),
        command("each", '[ "$FLOWS_ITEM" != package-37 ]', { forEach }),
        command("other", "exit 2"),
      ]));
      await runner.waitFor("flaky started, attempt 2");
      await go("runs/r");
      await step("flaky").click();
      await page.locator("pre", { hasText: /^take 2/ }).waitFor();
      assertEquals(await page.getByText("Why it did not succeed").count(), 0);
      release(box);
      assertEquals(await runner.exit(), 1);
      await page.getByText("Attempt 1", { exact: true }).click();
      await page.locator("pre", { hasText: /^take 1/ }).waitFor();

      await step("red").getByText("exited 1").click();
      assertMatch(await page.locator("pre", { hasText: "4999" }).innerText(), /\n5000\nbad$/);
      await shows("each.37 (package-37)");
      assertEquals(await step("each.36").count(), 0);
      await page.getByText("From a terminal").click();
      assertMatch(await page.locator(".ways").innerText(), /each\.37=skip --decide other=skip/);
      assert(await height() < 3000, `${await height()}`);
      await page.evaluate("scrollTo(0, 0)");
      await check("failed-run");

      await box.ok("flows", "prune", "r");
      await shows('no run "r"');
    });

    await t.step(
      "a run that waits says so, a dead one stops, and it can be cancelled",
      async () => {
        const steps = [{ id: "all", type: "group", steps: [human("ask")] }];
        const runner = box.spawn(flow(box, steps, { id: "waits" }));
        await asked(box, "waits/ask");
        await go("");
        await page.getByRole("list", { name: "Flow runs" }).getByText("needs attention").click();
        await crash(runner);
        await step("all").getByText("interrupted").waitFor();
        await button("Cancel run").click();
        await shows("cancelled by a person");
      },
    );

    await t.step("a form outlasts an outage and Back, and a draft its tab", async () => {
      await page.context().setOffline(true);
      await page.getByRole("link", { name: "New agent" }).click();
      await shows("cannot be reached");
      await page.context().setOffline(false);
      await page.getByLabel("First prompt").fill("a long thought");
      await page.goBack();
      await page.getByRole("link", { name: "New agent" }).click();
      assertEquals(await page.getByLabel("First prompt").inputValue(), "a long thought");

      await start("a-rather-long-name-for-an-agent-on-a-phone", { worktree: true });
      await start("fix");
      await go("sessions/fix");
      await page.getByLabel("Prompt").fill("half a prompt");
      const tab = await page.context().newPage();
      await tab.goto(page.url());
      assertEquals(await tab.getByLabel("Prompt").inputValue(), "half a prompt");
      await tab.close();
    });

    await t.step("a long prompt folds, Send comes into view, and Markdown is right", async () => {
      const wide = (cell) => `|${`${cell}|`.repeat(3000)}`;
      const reply = "0. zero\n1. one\n\n&copy; &#8594; www.example.test me@example.test\n\n";
      box.write("repo/reply.md", reply + ["h", "-", "c"].map(wide).join("\n"));
      // Typing so many lines into Chromium takes minutes.
      await page.getByLabel("Prompt").evaluate((box) => {
        box.value = `${"a line\n".repeat(1500)}mock-cat reply.md`;
        box.dispatchEvent(new Event("input"));
      });
      await button("Send").click();
      await page.locator(".markdown ol[start='0']").waitFor();
      assertStringIncludes(
        await page.locator(".markdown").innerText(),
        "© → www.example.test me@example.test\n",
      );
      assertEquals(await page.locator("table").count(), 0);
      await button("Show all 1501 lines").waitFor();
      assert(await height() < 4000, `${await height()}`);

      await page.evaluate("scrollTo(0, 0)");
      await page.getByLabel("Prompt").fill("mock-run made");
      await button("Send").click();
      await until(() =>
        button("Yes").evaluate((yes) => yes.getBoundingClientRect().bottom < innerHeight)
      );
    });

    await t.step("Changes follows a turn that is under way", async () => {
      await go("sessions/fix/changes");
      await shows("changed.");
      box.write("repo/later.txt", "in mid-turn\n");
      await page.locator("summary", { hasText: "later.txt" }).waitFor();
    });

    await t.step("large type fits, and a worktree's row names its project", async () => {
      await go("");
      await shows("repo · relaykit/a-rather-long");
      await page.evaluate('document.documentElement.style.fontSize = "150%"');
      await check("large");
    });

    await t.step("a finger scrolls the terminal's history", async () => {
      await web.ok("/sessions", { name: "long", command: ["sh", "-c", "seq 500; exec cat"] });
      await go("sessions/long");
      const rows = page.locator(".xterm-rows");
      await rows.getByText("500").waitFor();
      const first = async () => Number((await rows.innerText()).split("\n")[0]);
      const before = await first();
      const { x, y } = await rows.boundingBox();
      const touch = await page.context().newCDPSession(page);
      const at = (dy) => [{ x: x + 50, y: y + 20 + dy }];
      await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
      for (const dy of [40, 80, 120]) {
        await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(dy) });
      }
      await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
      await until(async () => await first() < before);
    });
  });
}
