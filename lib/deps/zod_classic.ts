// Flows use Zod's full form, whose errors and descriptions a person reads. It takes longer to load
// than the one in zod.ts, which is therefore what hosts and `attach` use.
export * from "npm:zod@4.6.7";
