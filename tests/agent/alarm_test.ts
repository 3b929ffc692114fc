import { assertEquals } from "@std/assert";
import { Alarm } from "../../lib/agent/driver/alarm.ts";

Deno.test("after the process has stood still, what came meanwhile goes before the alarm", async () => {
  const order = [];
  await new Promise((resolve) => {
    new Alarm(() => resolve(order.push("alarm"))).setWithin(1);
    setTimeout(() => order.push("output"), 10);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  });
  assertEquals(order, ["output", "alarm"]);
});
