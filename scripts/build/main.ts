/** The entry point of both builds. */
import "./prelude.ts";
import "../../cli/main.ts";
