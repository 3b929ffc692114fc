import { testCli } from "./suite.ts";

testCli("copilot");
