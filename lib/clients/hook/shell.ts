import { forEachChild, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from "unbash";

export interface ShellReading {
  /** The words of each simple command, also of nested ones. A word that the shell computes is given as written. */
  commands: string[][];
  /** The files of its redirections. */
  redirected: string[];
  /** Whether those words are all that runs: literal commands, joined by pipes, `&&`, `||` or `;`. */
  isPlain: boolean;
}

/** Longer commands are not read, and so wait. */
const LONGEST_COMMAND = 16_384;
const JOINERS = ["Script", "Statement", "AndOr", "Pipeline"];

function isLiteralPart(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteralPart);
  // A `$` that Bash leaves alone can start an expansion in zsh.
  return part.type === "SingleQuoted" || (part.type === "Literal" && !/\$[^\s|)]/.test(part.text));
}

function isLiteral({ text, value, parts }: Word): boolean {
  if (/^(=.|~[^/])/.test(text) || /\p{Cc}/u.test(value)) return false;
  // Whatever this expands to is still that option.
  if (/^--(in|ex)clude=[\w.*-]+$/.test(text)) return true;
  return parts ? parts.every(isLiteralPart) : !/\$./.test(text);
}

function opensNoFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  return /^(>&[12]|&?>\/dev\/null)$/.test(redirect.operator + redirect.target?.text);
}

/** Reads a command as Bash does, without running any of it. */
export function readShell(source: string): ShellReading {
  const reading: ShellReading = { commands: [], redirected: [], isPlain: source.length <= LONGEST_COMMAND };
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command") {
      const words = [node.name, ...node.args].filter((word) => word?.type === "Word");
      reading.commands.push(words.map(({ value }) => value));
      const hasOnlyWords = node.prefix.length === 0 && words.length === node.args.length + 1;
      reading.isPlain &&= hasOnlyWords && words.every(isLiteral) && node.redirects.every(opensNoFile);
      if (reading.isPlain) return;
    }
    if (node.type === "Redirect" && node.target && !opensNoFile(node))
      reading.redirected.push(node.target.value);
    const isBroken = node.type === "Script" && Boolean(node.errors?.length);
    if (isBroken || !JOINERS.includes(node.type) || (node.type === "Statement" && node.background))
      reading.isPlain = false;
    forEachChild(node, visit);
  };
  try {
    if (reading.isPlain) visit(parse(source));
  } catch {
    // Nested too deeply for the stack.
    reading.isPlain = false;
  }
  return { ...reading, isPlain: reading.isPlain && reading.commands.length > 0 };
}
