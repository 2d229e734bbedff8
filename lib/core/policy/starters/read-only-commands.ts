const GIT_OUTPUT =
  "--|-[0-9]+|-[psw]|-U[0-9]+|--(stat|numstat|shortstat|name-only|name-status|no-color|no-pager)";
const GIT_HISTORY = `${GIT_OUTPUT}|-n[0-9]*|-S|--(oneline|graph|decorate|all|follow|reverse|no-merges)|--(format|pretty|date|since|until|author|grep)=.*`;

/** Reads of the current repository on GitHub. They take no free text, which could name another host. */
const GITHUB_READS =
  "gh (pr (view|checks|diff|list|status)|issue (view|list))( [0-9]+| --comments| --watch)*$";

/** How a command's line starts, and the options that it may have. No option here writes, runs a program or follows links. */
const READ_ONLY: [start: string, options: string][] = [
  ["pwd$|true$|cd [^ ]+$|which", ""],
  ["echo", "-[ne]|---+.*"],
  ["ls", "-[1aAdFhlRrSt]+"],
  ["cat|nl", "-n|-ba"],
  ["head|tail", "-[nc]?[0-9]*"],
  ["wc", "-[clmw]+"],
  ["du", "-[chks]+"],
  ["cut", "-[cdf].?[0-9,-]*"],
  ["sort", "-[fhnruV]+|-k[0-9,]*"],
  ["uniq( -[cdu])*$", "-[cdu]"],
  ["sed -n [0-9]+(,[0-9]+)?p", "-n"],
  ["grep", "--|-[0-9ABCEFHILPchilmnoqrsvwx]+|-e|--(include|exclude|exclude-dir)=.*"],
  ["rg", "--|-[0-9ABCFHINSchilmnoqsvwx]+|-[egt]|--(files|type|glob|count|line-number|no-heading)"],
  ["find", "-(i?name|i?path|type|maxdepth|mindepth|not|o|a|prune|print|empty|size|mtime|newer|[0-9]+)"],
  ["git (--no-pager )?status", "--|-[bs]+|--(short|branch|porcelain|no-pager)"],
  ["git (--no-pager )?diff", `${GIT_OUTPUT}|--(cached|staged|check)`],
  ["git (--no-pager )?(log|show)", GIT_HISTORY],
  ["git blame", "--|-w|-L[0-9,]*"],
  ["git (ls-files|rev-parse|merge-base)", "--(abbrev-ref|short|show-toplevel)"],
  ["git branch( -[^ ]+)*$", "-[arv]+|--show-current"],
  [GITHUB_READS, "--comments|--watch"],
];

/** A waiver's condition, with a row for each program so that an admin can add one. */
export const IS_READ_ONLY = `has(facts.commands) && facts.paths.all(path, path.inside) &&
facts.commands.all(command, [
  // How the command starts, and the options that it may have.
${READ_ONLY.map(([start, options]) => `  ['${start}', '${options}']`).join(",\n")}
].exists(known,
  command.line.matches('^(' + known[0] + ')( |$)') &&
  command.words.all(word, !word.startsWith('-') || word.matches('^(' + known[1] + ')$'))))`;
