// Passes on options that are not set, in a process that tells Node.js to trust anyone.
import { Client, loadOptions } from "sds-client";

process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
console.log(await new Client({ endpoint: undefined, caFile: undefined, keyId: undefined }).listTables());
await new Client({ ...loadOptions(), caFile: undefined })
  .listTables()
  .catch((error) => console.log(error.constructor.name));
