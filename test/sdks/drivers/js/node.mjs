import { createInterface } from "node:readline";
import { run } from "./steps.mjs";

for await (const line of createInterface({ input: process.stdin })) console.log(await run(line));
