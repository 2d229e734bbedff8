import { homedir } from "node:os";
import path from "node:path";
import { configFolder, DEFAULT_DATA_FOLDER } from "@/lib/clients/hook/files";
import type { Login } from "@/lib/clients/hook/login";
import { entriesOf, namesUnder, textOf } from "@/lib/clients/hook/paths";

const IN_HOME = `
  .ssh .gnupg .netrc .git-credentials .git-credential-cache .password-store .pki .Xauthority
  .aws .azure .kube .docker .oci .boto .s3cfg .gsutil .terraform.d .terraformrc .vault-token .pulumi/credentials.json
  .databrickscfg .fly .wrangler .pgpass .my.cnf .npmrc .yarnrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials
  .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .composer/auth.json .nuget/NuGet/NuGet.Config
  .cache/huggingface/token .codex/auth.json .gemini/oauth_creds.json .claude/.credentials.json
  .bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history .local/share/fish/fish_history
  .local/share/keyrings .local/share/kwalletd .local/share/com.vercel.cli .mozilla .thunderbird .librewolf .var/app
  snap/firefox snap/chromium Library/Keychains Library/Cookies Library/Safari`;
const IN_CONFIG = `
  gh hub glab-cli git/credentials github-copilot gcloud doctl hcloud rclone op sops age netlify .wrangler helm
  containers/auth.json composer/auth.json pypoetry/auth.toml pnpm/rc google-chrome google-chrome-beta chromium
  BraveSoftware microsoft-edge vivaldi opera mozilla Slack Bitwarden 1Password`;
const IN_APPLICATION_SUPPORT = "Google/Chrome Chromium Firefox BraveSoftware Vivaldi Arc Slack";
/** Each moves one of those stores. */
const MOVED_BY = `
  GNUPGHOME GH_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR
  CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG NETRC PGPASSFILE PASSWORD_STORE_DIR XAUTHORITY
  NPM_CONFIG_USERCONFIG npm_config_userconfig`;
/** Where people put a key so that a shell or an MCP client passes it on. */
const MAY_HOLD_KEY = `
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish/config.fish .config/fish/fish_variables .mcp.json
  .claude.json .claude/settings.json .claude/settings.local.json .cursor/mcp.json .vscode/mcp.json .codex/config.toml
  .gemini/settings.json .config/Claude/claude_desktop_config.json`;

/** Countersign's own: the key, the hook's memory, the list of runs, and a local server's data. */
export function ownFolders({ dataDir }: Login): string[] {
  const named = [dataDir, process.env.COUNTERSIGN_DATA_DIR?.trim()].flatMap((folder) => folder || []);
  return [configFolder(), DEFAULT_DATA_FOLDER, ...named.map((folder) => path.resolve(folder))];
}

/** The usual credential stores, and the usual files that hold this key. A variable that was passed in keeps its store. */
export function credentialStores({ key }: Login, workspace: string, passed: string[]): string[] {
  const home = homedir();
  const configs = new Set([path.join(home, ".config"), process.env.XDG_CONFIG_HOME || []].flat());
  const moved = MOVED_BY.split(/\s+/)
    .filter((name) => !passed.includes(name))
    .flatMap((name) => process.env[name]?.split(path.delimiter) ?? [])
    .filter((file) => path.isAbsolute(file) && !file.startsWith("/dev/"));
  const mayHoldKey = [home, workspace].flatMap((folder) => [
    ...namesUnder(folder, MAY_HOLD_KEY),
    ...entriesOf(folder).flatMap(({ name }) => (/^\.env|\.env$/.test(name) ? path.join(folder, name) : [])),
  ]);
  return [
    ...namesUnder(home, IN_HOME),
    ...[...configs].flatMap((folder) => namesUnder(folder, IN_CONFIG)),
    ...namesUnder(path.join(home, "Library/Application Support"), IN_APPLICATION_SUPPORT),
    ...moved,
    ...mayHoldKey.filter((file) => textOf(file).includes(key)),
  ];
}
