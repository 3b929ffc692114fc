// Packages that the library needs are named in full in this folder, because a project that imports
// `mod.ts` by path or by URL does not have our import map.
export * from "npm:zod@4.6.7/mini";
