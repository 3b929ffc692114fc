import { testCli } from "./suite.ts";

testCli("claude");
