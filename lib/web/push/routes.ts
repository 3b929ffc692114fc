/** The routes by which a browser turns Web Push on and off. */
import * as z from "zod";
import { type Route, route } from "../route.ts";
import { Endpoint, Subscription } from "./subscription.ts";

const Subscribed = z.object({ subscribed: z.boolean() });

export const PUSH_ROUTES: readonly Route[] = [
  route({
    id: "pushKey",
    method: "get",
    path: "/push/key",
    summary: "The public key to subscribe with",
    gives: z.object({ key: z.string() }),
    handle: async ({ pusher }) => ({ key: await pusher.publicKey() }),
  }),
  route({
    id: "subscribe",
    method: "post",
    path: "/push/subscribe",
    summary: "Push requests, failures and finished turns to a browser, while this token is in use",
    body: Subscription,
    gives: Subscribed,
    handle: ({ pusher, body }) => pusher.subscribe(body).then(() => ({ subscribed: true })),
  }),
  route({
    id: "unsubscribe",
    method: "post",
    path: "/push/unsubscribe",
    summary: "Push no more to a browser",
    body: z.strictObject({ endpoint: Endpoint }),
    gives: Subscribed,
    handle({ pusher, body }): z.infer<typeof Subscribed> {
      pusher.unsubscribe(body.endpoint);
      return { subscribed: false };
    },
  }),
];
