import type { Starter } from "@/lib/core/schema/policy";
import { CLAUDE_CODE, CLAUDE_CODE_TEAM } from "./claude-code";
import { FILES_AND_SHELL } from "./files-and-shell";
import { GITHUB } from "./github";
import { MAIL } from "./mail";
import { PAYMENTS } from "./payments";

export const STARTERS: Starter[] = [MAIL, PAYMENTS, FILES_AND_SHELL, GITHUB, CLAUDE_CODE, CLAUDE_CODE_TEAM];
