import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { textOf } from "@/lib/clients/hook/paths";
import { StartupError } from "@/lib/shared/startup-error";

export type Variables = Record<string, string>;

/** Before a variable's name, marks a value that is meant for the command and for no process on the way to it. */
export const PASSED_PREFIX = "COUNTERSIGN_PASS_";

/** They say who and where the user is, how to draw, and where tools are installed. */
const HARMLESS = new RegExp(
  `^(${`PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_[A-Z]+ TZ TERM TERMINFO TERM_PROGRAM TERM_PROGRAM_VERSION COLORTERM
  COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CI EDITOR VISUAL PAGER XDG_(CONFIG|DATA)_(HOME|DIRS) NODE_ENV NVM_DIR VOLTA_HOME
  PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX JAVA_HOME GOROOT RUSTUP_HOME SSL_CERT_(FILE|DIR) NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
  CURL_CA_BUNDLE GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)`.replace(/\s+/g, "|")})$`,
);
const CREDENTIAL_NAME = /^(COUNTERSIGN_\w*(KEY|SECRET|PASSWORD|TOKEN))$/i;
/** The settings of `.npmrc` that say where packages come from, unless they hold a password. */
const REGISTRY_LINE = /^\s*(@[\w.-]+:)?registry\s*=[^@]*$/;

/** The harmless variables and those that are named, as `NAME` or `NAME=value`. None may give away a key. */
export function passedVariables(
  named: string[],
  key: string,
  from: NodeJS.ProcessEnv = process.env,
): Variables {
  const variables: Variables = {};
  for (const [name, value = ""] of Object.entries(from)) {
    if (HARMLESS.test(name) && !value.includes(key)) variables[name] = value;
  }
  for (const option of named) {
    const [, name = "", value = from[PASSED_PREFIX + name] ?? from[name]] =
      /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(option) ?? [];
    if (!name) throw new StartupError("--env takes a variable's name, or NAME=value.");
    if (CREDENTIAL_NAME.test(name) || value?.includes(key)) {
      throw new StartupError(`${name} cannot be passed in: no key of Countersign's may enter the sandbox.`);
    }
    if (value !== undefined) variables[name] = value;
  }
  return variables;
}

interface Places {
  temporary: string;
  cache: string;
  /** Files that stand in the workspace only while the run lasts. */
  placeholders: string[];
  ignoreFile: string | undefined;
}

/** Points ordinary tools away from the places that are closed to them. */
export function toolVariables({ temporary, cache, placeholders, ignoreFile }: Places): Variables {
  const settings = path.join(temporary, ".countersign");
  mkdirSync(settings);
  const write = (name: string, lines: string[]): string => {
    writeFileSync(path.join(settings, name), `${lines.join("\n")}\n`);
    return path.join(settings, name);
  };
  const npmrc = textOf(process.env.NPM_CONFIG_USERCONFIG || path.join(homedir(), ".npmrc")).split(/\r?\n/);
  const config = process.env.XDG_CONFIG_HOME || path.join(homedir(), ".config");
  const ignored = textOf(ignoreFile ?? path.join(config, "git", "ignore"));
  return {
    TMPDIR: temporary,
    XDG_CACHE_HOME: cache,
    npm_config_cache: path.join(cache, "npm"),
    npm_config_userconfig: write(
      "npmrc",
      npmrc.filter((line) => REGISTRY_LINE.test(line)),
    ),
    npm_config_update_notifier: "false",
    GOMODCACHE: path.join(cache, "go-mod"),
    CARGO_HOME: path.join(cache, "cargo"),
    NODE_USE_ENV_PROXY: "1",
    // The runtime also exempts private ranges, which the sandbox then could not reach even if they are listed.
    NO_PROXY: "localhost,127.0.0.1,::1",
    // Else `git add -A` would commit the placeholders.
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.excludesFile",
    GIT_CONFIG_VALUE_0: write("gitignore", [ignored, ...placeholders.map((file) => `/${file}`)]),
  };
}
