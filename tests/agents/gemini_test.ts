import { testCli } from "./suite.ts";

testCli("gemini");
