// Patterns over paths that both RE2 and JavaScript read. Use them without regard to case.

export const CREDENTIAL_FILE = String.raw`(^|[/\\:])(\.(env|ssh|aws|gnupg|kube|npmrc|pypirc|netrc|pgpass|(git-)?credentials)|id_(rsa|ecdsa|ed25519))|\.(env|pem|key|p12|pfx|tfstate)$`;

/** A file that only shows what a credential file looks like. */
export const SAMPLE_FILE = String.raw`\.(example|sample|template|dist)$`;

/** What git, an agent, an editor, a shell or CI would run. A file named HEAD can make its folder a repository. */
export const RUNS_LATER = String.raw`(^|[/\\])(\.(git|gitconfig|gitmodules|githooks|husky|pre-commit-config\.yaml|claude|claude\.json|mcp\.json|codex|cursor|gemini|vscode|idea|devcontainer|envrc|profile|bash(rc|_profile|_login|_logout|_aliases)|z(shrc|shenv|profile|login|logout)|github[/\\]workflows|gitlab-ci\.yml)([/\\]|$)|(HEAD|\.?lefthook\.ya?ml)$)`;
