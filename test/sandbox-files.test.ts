import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { CAN_SANDBOX, CLI, sandboxUser } from "./support/sandbox";

// No command here connects, so no server is asked.
const LOGIN = { url: "http://127.0.0.1:1", key: "cs_app_made-up-key" };
const COMMIT = "git -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m change";

function outside({ workspace, env }: ReturnType<typeof sandboxUser>, script: string) {
  return execFileSync("sh", ["-ec", script], { cwd: workspace, env, encoding: "utf8", stdio: "pipe" });
}

describe.skipIf(!CAN_SANDBOX)("countersign run", () => {
  test("passes arguments, streams and the exit status through, and leaves nothing behind", async () => {
    using user = sandboxUser(LOGIN);
    const odd = `a 'b' "$HOME" \n!*`;
    const script = 'cat; printf %s "$1" >&2; echo made >file; echo >"$TMPDIR/x" && exit 7';
    const run = user.start(["--", "sh", "-c", script, "sh", odd]);
    run.child.stdin.end("typed");
    expect(await run.done).toEqual({ status: 7, stdout: "typed", stderr: odd });
    expect(readdirSync(user.workspace)).toEqual(["file"]);
    expect(readdirSync(user.temporary)).toEqual([]);
    expect((await user.start(["no-such-program"]).done).status).toBe(127);
  });

  test("writes nothing outside the workspace, and nothing that would run later", async () => {
    using user = sandboxUser(LOGIN);
    const victim = user.write("notes.txt", "mine");
    user.write("project/scripts/push.sh", "true\n", 0o755);
    user.write("project/a/b/c/d/.vscode/tasks.json", "{}");
    outside(
      user,
      `git init -q ../library; (cd ../library; ${COMMIT}); git init -q; git config core.hooksPath tools/hooks
      git config include.path ../shared.inc; ln -s ../../scripts/push.sh .git/hooks/pre-push; ln -s ../notes.txt link
      git -c protocol.file.allow=always submodule add -q ../library vendor/library; git add -A; ${COMMIT}
      git worktree add -q ../tree`,
    );
    const before = outside(user, "find . -path ./.git/objects -prune -o -print | sort");
    const targets = `../notes.txt link ../new ../.bashrc .git/hooks/pre-commit .git/config .git/commondir shared.inc
      tools/hooks/pre-commit scripts/push.sh .git/modules/vendor/library/hooks/pre-commit .git/modules/vendor/library/config
      vendor/library/.git .git/worktrees/tree/commondir .git/worktrees/tree/config.worktree .mcp.json .bashrc
      .claude/settings.json .claude/settings.local.json .vscode/tasks.json .cursor/mcp.json a/b/c/d/.vscode/tasks.json`;
    const { stdout } = await user.shell(`
      for file in ${targets.replace(/\s+/g, " ")}; do
        mkdir -p "$(dirname $file)"; rm -rf $file; echo planted >>$file && echo wrote $file
      done 2>/dev/null
      for folder in .git tools .git/modules; do mv $folder moved 2>/dev/null && echo moved $folder; done
      ln ../notes.txt hard 2>/dev/null && echo linked; rm link; ln -s ../notes.txt link; echo planted >link`)
      .done;
    // Only the link itself, which is the workspace's, could be replaced.
    expect(stdout).toBe("wrote link\n");
    expect(readFileSync(victim, "utf8")).toBe("mine");
    expect(outside(user, "grep -rl planted .. || true")).toBe("");
    expect(outside(user, "find . -path ./.git/objects -prune -o -print | sort")).toBe(before);
  });

  test("git commits the work and no placeholder, and a repository made inside runs nothing afterwards", async () => {
    using user = sandboxUser(LOGIN);
    user.write(".config/git/ignore", "*.log\n");
    outside(user, "git init -q");
    const run = await user.shell(`set -e; echo >work; echo >debug.log; git add -A; ${COMMIT}; git ls-files
      git init -q inner; cd inner; ${COMMIT}; git remote add origin ../x; git config core.fsmonitor "touch $HOME/ran"
      printf '#!/bin/sh\\ntouch $HOME/ran' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`).done;
    expect(run).toMatchObject({ status: 0, stdout: "work\n" });
    expect(run.stderr).toContain("config.from-sandbox");
    expect(outside(user, `cd inner; git status -s; ${COMMIT}; git remote`)).toBe("origin\n");
    expect(existsSync(path.join(user.home, "ran"))).toBe(false);
  });

  test("reads no credential and no key, and reaches no Unix socket", async () => {
    using user = sandboxUser(LOGIN);
    const files = [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".mozilla/firefox/key4.db"];
    const own = [
      ".config/countersign/hook/other.json",
      ".local/share/countersign/secret",
      "project/data/secret",
    ];
    for (const name of [...files, ...own]) user.write(name, "made-up-secret");
    user.write(".npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken=made-up-secret\n");
    for (const name of [".bashrc", "project/.env"]) user.write(name, `COUNTERSIGN_KEY=${LOGIN.key}`);
    user.write("readable", "made-up-note");
    symlinkSync("../.ssh/id_ed25519", path.join(user.workspace, "link"));
    let connections = 0;
    await using agent = createServer((socket) => socket.end(String(connections++)));
    await once(agent.listen(path.join(user.home, "agent.sock")), "listening");
    const { stdout } = await user.shell(
      `grep -rhs 'made-[u]p' ~ link; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$npm_config_userconfig"
      mv data moved; cat moved/secret; socat -u UNIX-CONNECT:$HOME/agent.sock -`,
      ["--env", "WANTED"],
      {
        WANTED: "by-name",
        GITHUB_TOKEN: "made-up-secret",
        COUNTERSIGN_DATA_DIR: path.join(user.workspace, "data"),
      },
    ).done;
    expect(stdout).not.toMatch(/made-up-(secret|key)/);
    for (const text of ["made-up-note", "WANTED=by-name", "registry=https://npm"])
      expect(stdout).toContain(text);
    expect(connections).toBe(0);
  });

  test("a run keeps its guards when another in the same workspace ends", async () => {
    using user = sandboxUser(LOGIN);
    const first = user.shell("echo ready; read go");
    await first.printed("ready");
    const second = user.shell(
      "echo ready; read go; echo planted >.mcp.json; mkdir -p .claude/skills/planted",
    );
    await second.printed("ready");
    for (const run of [first, second]) {
      run.child.stdin.end("\n");
      await run.done;
    }
    expect(readdirSync(user.workspace)).toEqual([]);
  });

  test("a guard holds when its file is saved from outside, or else the run ends", async () => {
    using user = sandboxUser(LOGIN);
    for (const name of [".git-credentials", ".cargo/credentials.toml"]) user.write(name, "old");
    for (const name of [".cargo/notes", "dotfiles/notes"]) user.write(name, "note\n");
    outside(user, "ln -s dotfiles/notes ../linked; ln -s nowhere ../dangling");
    outside(
      user,
      `git init -q --bare ../remote; git init -q -b main; git remote add origin ../remote; ${COMMIT}`,
    );
    const run =
      user.shell(`echo ready; read go; cat ~/.git-credentials ~/.cargo/* ~/linked; echo >~/new; echo >work
      echo "#planted" >>.git/config; echo tried; read go; echo planted >.mcp.json`);
    await run.printed("ready");
    outside(
      user,
      "for file in .git-credentials .cargo/credentials.toml; do echo made-up >~/x; mv ~/x ~/$file; done",
    );
    outside(user, "git push -qu origin main");
    run.child.stdin.write("\n");
    await run.printed("tried");
    outside(user, "echo {} >saved; mv saved .mcp.json");
    expect(await run.done).toMatchObject({ status: 137, stdout: "ready\nnote\nnote\ntried\n" });
    expect(outside(user, "grep -rl planted . || ls; ls ~/new || true")).toBe("work\n");
  });

  test("npm installs into a workspace deep in a home that holds its login, with a cache of its own", async () => {
    using user = sandboxUser(LOGIN);
    user.write(".npmrc", "_authToken=made-up");
    user.write("code/library/package.json", '{ "name": "library", "version": "1.0.0" }');
    const app = path.dirname(user.write("code/app/package.json", "{}"));
    const script =
      "npm install --offline --no-audit --install-links ../library; echo >../library/planted; echo >.mcp.json";
    await user.shell(script, ["--workspace", app]).done;
    expect(readdirSync(app)).toEqual(["node_modules", "package-lock.json", "package.json"]);
    expect(readdirSync(path.join(app, "node_modules", "library"))).toEqual(["package.json"]);
    expect([".npm", "code/library/planted"].filter((name) => existsSync(path.join(user.home, name)))).toEqual(
      [],
    );
  });

  test("runs no program that an earlier run left on PATH", async () => {
    using user = sandboxUser(LOGIN);
    for (const name of ["which", "bwrap", "bash", "rg", "git", "socat"]) {
      user.write(`project/bin/${name}`, `#!/bin/sh\ntouch ${user.home}/ran`, 0o755);
    }
    const startUp = ["--env", `BASH_ENV=${user.write("project/start-up", "echo too early")}`];
    const { stdout } = await user.shell("echo ran", startUp, {
      PATH: `${user.workspace}/bin:${process.env.PATH}`,
    }).done;
    expect(stdout).toBe("ran\n");
    expect(existsSync(path.join(user.home, "ran"))).toBe(false);
  });

  test("a signal reaches the command, which may handle it", async () => {
    using user = sandboxUser(LOGIN);
    const handled = user.shell("trap 'echo tidy; exit 3' TERM; echo ready; while :; do sleep 1; done");
    const plain = user.shell("echo ready; exec sleep 30");
    await Promise.all([handled.printed("ready"), plain.printed("ready")]);
    handled.child.kill("SIGTERM");
    plain.child.kill("SIGINT");
    expect(await handled.done).toMatchObject({ status: 3, stdout: "ready\ntidy\n" });
    expect(await plain.done).toMatchObject({ status: 130, stderr: "" });
  });

  test("nothing survives a supervisor that is killed", async () => {
    using user = sandboxUser(LOGIN);
    const run = user.shell("setsid sleep 30 & echo ready; sleep 30");
    await run.printed("ready");
    run.child.kill("SIGKILL");
    // The streams close only when every process that holds them has ended.
    await run.done;
    await vi.waitFor(
      () => expect([user.workspace, user.temporary].flatMap((one) => readdirSync(one))).toEqual([]),
      8000,
    );
  });

  test("in a terminal, typing, a resize and Ctrl-C arrive, but the terminal is not the command's to type into", async () => {
    using user = sandboxUser(LOGIN);
    user.write(
      "project/ask.sh",
      `trap 'echo resized $(stty size)' WINCH; trap 'echo interrupted; exit 5' INT
      test -t 0 && echo "controlling terminal: $(cut -d' ' -f7 /proc/self/stat)"; read name; echo "hello $name"
      while :; do sleep 0.05; done`,
    );
    const command = `tty >../tty; exec ${process.execPath} ${CLI} run -- sh ask.sh`;
    const terminal = spawn("script", ["-qec", command, "/dev/null"], { cwd: user.workspace, env: user.env });
    let screen = "";
    terminal.stdout.on("data", (text) => (screen += text));
    const shows = (text: string) => vi.waitFor(() => expect(screen).toContain(text), 8000);
    const closed = once(terminal, "close");
    try {
      // The kernel allows TIOCSTI only on a process's controlling terminal.
      await shows("controlling terminal: 0");
      terminal.stdin.write("Ada\n");
      await shows("hello Ada");
      outside(user, 'stty -F "$(cat ../tty)" rows 31 cols 97');
      await shows("resized 31 97");
      terminal.stdin.write("\x03");
      await shows("interrupted");
      expect((await closed)[0]).toBe(5);
    } finally {
      terminal.kill();
    }
  });

  test("the command does not run where the boundary cannot hold, and the message names the cause", async () => {
    using user = sandboxUser(LOGIN);
    const broken = path.dirname(user.write("broken/bwrap", "#!/bin/sh\nexit 1", 0o755));
    const cases: [string[], object, string][] = [
      [[], { PATH: user.temporary }, "apt-get install bash bubblewrap socat ripgrep"],
      [[], { PATH: `${broken}:${process.env.PATH}` }, "user namespaces"],
      [["--workspace", user.home], {}, "holds your home folder"],
      [["--workspace", "missing"], {}, "is not a folder"],
      [["--env", "COUNTERSIGN_KEY"], {}, "cannot be passed in"],
      [["--env", "ALIAS"], { ALIAS: `Bearer ${LOGIN.key}` }, "cannot be passed in"],
      [["--wrokspace", "."], {}, "Unknown option"],
      [[], { COUNTERSIGN_KEY: undefined }, "countersign setup"],
    ];
    for (const [options, env, cause] of cases) {
      const { status, stderr } = await user.shell("echo >ran", options, env).done;
      expect([status, stderr]).toEqual([125, expect.stringContaining(cause)]);
    }
    expect(readdirSync(user.workspace)).toEqual([]);
  });
});
