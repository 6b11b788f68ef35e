import { definers } from "../../workspace/source/definers.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { mentions, ownName } from "../../workspace/source/words.ts";
import { type Checks, describeFailure } from "../checks.ts";
import { type Briefed, handOver, listFor } from "../context/compose.ts";
import { TEST_FILE } from "../context/locate.ts";
import type { Outcome } from "../executor.ts";
import type { Parts } from "../parts.ts";
import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import { answer } from "./answer.ts";
import { command } from "./command.ts";
import type { Deed } from "./form.ts";
import { type Kind, kindOf } from "./kind.ts";
import type { Voice } from "./voice.ts";
import { missingImports, writeChange } from "./write.ts";

const MOST_ROUNDS = { verify: 5, alone: 2 };

/**
 * Leads a small model through one request. The model says what kind of request it is; satyrn then does the looking,
 * begins the reply in the form that suits, and ends it as soon as it is whole. The reply is read like any other.
 */
export class Guide {
  private readonly parts: Parts;
  private readonly briefed: Briefed;
  private readonly checks: Checks;
  private readonly voice: Voice;
  private readonly recent: readonly string[];
  private kind: Kind | undefined;
  private rounds = 0;
  /** The functions that were tried as the cause of a failure. */
  private readonly suspects: string[] = [];
  /** Whether a failing test is all that there is to go on. */
  private isTracing = false;
  /** Whether the last change used a name that its file lacks, which rewriting one function cannot put right. */
  private lacksNames = false;
  /** Whether the last reply changed nothing, which suggests that it was begun at the wrong part. */
  private wasIdle = false;
  /** The command that the last reply tried in vain. */
  private failed: string | undefined;
  /** Adds the standard modules which the last change forgot to import. */
  private imports: Deed[] = [];

  constructor(parts: Parts, briefed: Briefed, checks: Checks, voice: Voice, recent: readonly string[]) {
    this.recent = recent;
    this.parts = parts;
    this.briefed = briefed;
    this.checks = checks;
    this.voice = voice;
  }

  /** Whether the reply is words alone, so that nothing in it may run. */
  get isAnswering(): boolean {
    return this.kind === "question";
  }

  /** Whether more tries would only waste the person's time. */
  get isSpent(): boolean {
    return this.rounds >= MOST_ROUNDS[this.parts.verify ? "verify" : "alone"] && this.imports.length === 0;
  }

  async reply(): Promise<Spoken> {
    if (this.imports.length > 0) return this.voice.saying(this.imports.splice(0));
    const isFirst = this.rounds++ === 0;
    if (isFirst) this.kind = await this.triage();
    const deeds = this.kind === "rename" || this.kind === "delete" ? await this.refactor(isFirst) : undefined;
    if (deeds) return this.voice.saying(deeds);
    if (isFirst && this.kind === "shell" && this.namesNewProgram()) this.kind = "edit";
    if (isFirst) await this.look();
    if (this.kind === "question") return answer(this.voice);
    if (this.kind === "shell") {
      const reply = await command(this.voice, this.briefed.attacher.named.existing, this.failed);
      if (reply) return reply;
      this.kind = "edit";
      await this.look();
    }
    if (this.isTracing) await this.suspect();
    return writeChange(this.parts, this.briefed.attacher, this.voice, {
      isFix: this.kind === "fix",
      round: this.rounds,
      isFree: this.lacksNames || (this.wasIdle && !this.isTracing),
    });
  }

  /** Whether the work is done, with nothing for the model to add. A command that only printed has yet to be put in words. */
  async settles(outcomes: readonly Outcome[]): Promise<boolean> {
    const isClean = outcomes.every(({ failed, unfinished }) => !failed && !unfinished);
    if (this.kind === "shell") {
      this.failed = outcomes.find(({ failed }) => failed)?.summary;
      const hasPrinted = outcomes.some(({ printed }) => printed);
      if (isClean && hasPrinted) [this.kind, this.rounds] = ["question", 1];
      // Given a list of files, the model names them all. It gets one only when it has guessed a name wrongly.
      const hasGuessed = !isClean && outcomes.every(({ summary }) => !summary.includes("*"));
      if (hasGuessed && this.briefed.isHeldBack) this.tell([listFor(this.briefed.listed, this.parts)]);
      return isClean && !hasPrinted;
    }
    this.lacksNames = outcomes.some(({ problems }) => problems?.some(({ unknown }) => unknown));
    this.wasIdle = outcomes.every(({ change }) => !change);
    this.imports = this.lacksNames ? [] : outcomes.flatMap(missingImports);
    if (!isClean && this.imports.length === 0) await this.follow(outcomes.map(({ content }) => content).join("\n"));
    return isClean && outcomes.some(({ change }) => change);
  }

  /** Shows the model the code that a failure points to. */
  async follow(failure: string): Promise<void> {
    const { attacher } = this.briefed;
    if (this.kind !== "shell") await attacher.addBlamed(failure);
    this.tell(handOver(attacher, this.parts));
  }

  /** The fault is often a step below what the test calls. */
  private async suspect(): Promise<void> {
    const { attacher } = this.briefed;
    const { suspect, cleared } = guideWording();
    const lead = [...this.suspects.map((name) => cleared.replace("NAME", name)), suspect].join(" ");
    const [name = ""] = await this.voice.names(lead, 1);
    this.suspects.push(name);
    await attacher.narrowTo(ownName(name));
    this.tell(handOver(attacher, this.parts));
  }

  private async triage(): Promise<Kind> {
    const kind = await kindOf(this.briefed.attacher.request, this.voice);
    // Words cannot make a failing verifier pass.
    return kind === "question" && this.parts.verify && (await this.checks.baseline())?.passed === false ? "fix" : kind;
  }

  private tell(texts: (string | undefined)[]): void {
    const content = texts.filter(Boolean).join("\n\n");
    if (content) this.parts.history.add({ role: "user", content });
  }

  private namesNewProgram(): boolean {
    const { existing, missing } = this.briefed.attacher.named;
    return missing.some(grammarOf) && !existing.some(grammarOf);
  }

  private async look(): Promise<void> {
    const { attacher } = this.briefed;
    if (this.kind === "shell") return;
    const paths = [...attacher.named.existing, ...attacher.found.map(({ path }) => path)];
    const run = this.kind === "fix" ? await this.checks.baseline(paths) : undefined;
    const failure = run && !run.passed && (await attacher.addBlamed(run.output)) ? run : undefined;
    this.isTracing = failure !== undefined && paths.every((path) => TEST_FILE.test(path));
    if (!failure) await attacher.addNamed();
    if (attacher.isLost) {
      // A request that follows another often means the same files, and does not name them again.
      for (const path of this.recent) await attacher.add(path);
      await attacher.addLikely();
    }
    const settings = this.kind === "question" ? await attacher.settings() : undefined;
    const shown = handOver(attacher, this.parts);
    this.tell([
      attacher.isLost && this.briefed.isHeldBack ? listFor(this.briefed.listed, this.parts) : undefined,
      ...shown,
      settings,
      failure && !this.parts.verify ? describeFailure(failure) : undefined,
    ]);
  }

  /** A renaming or a removal is done by code, on names that the person gave. Without such names it is another kind of work. */
  private async refactor(isFirst: boolean): Promise<Deed[] | undefined> {
    const { request, named } = this.briefed.attacher;
    const isRename = this.kind === "rename";
    const { rename, remove } = guideWording();
    const said = isFirst ? await this.voice.names(isRename ? rename : remove, isRename ? 2 : 4, isRename) : [];
    const names = said.map((name) => name.replace(/^[A-Z]\w*\.(?=\w{4})/, ""));
    const places = await Promise.all(
      names.map((name) => (mentions(request, name) ? definers(this.parts.files, name) : [])),
    );
    const within = (paths: string[]) =>
      paths.length > 1 ? paths.find((path) => named.existing.includes(path)) : paths[0];
    const [[old = "", name], [homes = []]] = [names, places];
    if (isRename && homes.length > 0 && name && mentions(request, name)) {
      const path = homes.length > 1 ? within(homes) : undefined;
      return [{ name: "rename", arguments: { old, new: name, ...(path && { path }) } }];
    }
    const removals = names.flatMap((each, at): Deed[] => {
      const path = within(places[at] ?? []);
      return path ? [{ name: "remove", arguments: { name: each, path } }] : [];
    });
    if (!isRename && removals.length > 0 && removals.length === names.length) return removals;
    const isAboutFiles = said.some(
      (each) => /[*/]|\.\w{1,4}$/.test(each) || this.briefed.listed.some((path) => path.startsWith(`${each}/`)),
    );
    // A new name that the person did not give is the model's suggestion.
    const isSuggestion = isRename && homes.length > 0;
    this.kind = isAboutFiles ? "shell" : isSuggestion ? "question" : "edit";
    return undefined;
  }
}
