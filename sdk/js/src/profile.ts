// Settings from the environment and from profiles.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { InvalidError, UnauthenticatedError } from "./errors.js";
import { DEFAULT_ENDPOINT, type Options } from "./http.js";

export interface NodeOptions extends Options {
  /** A PEM file of certificate authorities to trust in place of the usual ones. */
  caFile?: string;
}

type Profile = Partial<Record<"endpoint" | "key_id" | "secret" | "ca_file", string>>;

/** Reads the SDS_ variables of the environment, and takes what they leave open from a profile. */
export function loadOptions(profile = process.env.SDS_PROFILE): NodeOptions {
  const { SDS_ENDPOINT, SDS_KEY_ID, SDS_SECRET, SDS_CA_FILE } = process.env;
  if (!SDS_KEY_ID !== !SDS_SECRET) throw new InvalidError("set both SDS_KEY_ID and SDS_SECRET, or neither");
  const saved = profile || !SDS_KEY_ID ? readProfile(profile || "default") : {};
  return {
    endpoint: SDS_ENDPOINT || saved.endpoint || DEFAULT_ENDPOINT,
    keyId: SDS_KEY_ID || saved.key_id,
    secret: SDS_SECRET || saved.secret,
    caFile: SDS_CA_FILE || saved.ca_file,
  };
}

function configFolder(): string {
  if (process.platform === "win32") return process.env.APPDATA ?? "";
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

function readProfile(name: string): Profile {
  const path = process.env.SDS_PROFILE_FILE || join(configFolder(), "sds", "profiles.json");
  let profile: Profile | undefined;
  try {
    profile = new Map(Object.entries(JSON.parse(readFileSync(path, "utf8")) as Record<string, Profile>)).get(name);
  } catch (error) {
    const { code = "it is not a JSON object" } = error as NodeJS.ErrnoException; // the parser's message would quote the secrets
    if (code !== "ENOENT") throw new InvalidError(`cannot read the profiles in ${path}: ${code}`);
  }
  if (!profile)
    throw new UnauthenticatedError(`no key: there is no profile "${name}" in ${path}; set SDS_KEY_ID and SDS_SECRET`);
  return profile;
}
