import { definers } from "../../workspace/source/definers.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { mentions } from "../../workspace/source/words.ts";
import { type Checks, describeFailure } from "../checks.ts";
import { type Briefed, handOver, listFor } from "../context/compose.ts";
import type { Outcome } from "../executor.ts";
import type { Parts } from "../parts.ts";
import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import { type Kind, kindOf } from "./kind.ts";
import type { Voice } from "./voice.ts";
import { writeChange } from "./write.ts";

const MOST_SENTENCES = 2;
const MOST_ANSWER_TOKENS = 400;
const MOST_COMMAND_TOKENS = 300;

/** The text up to the end of its second sentence or first paragraph, once it has gone on. A list or code is not cut. */
export function firstThought(text: string): string | undefined {
  let sentences = 0;
  for (const { 0: end, index } of text.matchAll(/(?<=[^\d\s]|\w\w)[.!?。]\s+(?=[\p{Lu}\p{Lo}])|[.!?。`]\n\n/gu)) {
    const said = text.slice(0, index + 1);
    const isProse = said.split("```").length % 2 === 1 && !/^\s*(\d+\.|[-*#])/.test(said.split("\n").at(-1) ?? "");
    if (isProse && (++sentences >= MOST_SENTENCES || end.includes("\n\n"))) return said;
  }
  return undefined;
}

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
    return this.rounds >= (this.parts.verify ? 5 : 3);
  }

  async reply(): Promise<Spoken> {
    const { request } = this.briefed.attacher;
    const isFirst = this.rounds++ === 0;
    if (isFirst) this.kind = this.parts.guard.mode === "read-only" ? "question" : await kindOf(request, this.voice);
    const directives = this.kind === "rename" || this.kind === "delete" ? await this.refactor(isFirst) : undefined;
    if (directives) return this.voice.saying(directives);
    if (isFirst && this.kind === "shell" && this.namesNewProgram()) this.kind = "edit";
    if (isFirst) await this.look();
    if (this.kind === "question") return this.answer();
    if (this.kind === "shell") return this.command();
    return writeChange(this.parts, this.briefed.attacher, this.voice, {
      isFix: this.kind === "fix",
      round: this.rounds,
    });
  }

  /** Whether the work is done, with nothing for the model to add. A command that only printed has yet to be put in words. */
  async settles(outcomes: readonly Outcome[]): Promise<boolean> {
    const isClean = outcomes.every(({ failed, unfinished }) => !failed && !unfinished);
    if (this.kind === "shell") {
      const hasPrinted = outcomes.some(({ printed }) => printed);
      if (isClean && hasPrinted) [this.kind, this.rounds] = ["question", 1];
      return isClean && !hasPrinted;
    }
    if (!isClean) await this.follow(outcomes.map(({ content }) => content).join("\n"));
    return isClean && outcomes.some(({ change }) => change);
  }

  /** Shows the model the code that a failure points to. */
  async follow(failure: string): Promise<void> {
    const { attacher } = this.briefed;
    if (this.kind !== "shell") await attacher.addBlamed(failure);
    this.tell(handOver(attacher, this.parts));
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
    const list = this.briefed.isHeldBack ? listFor(this.briefed.listed, this.parts) : undefined;
    if (this.kind === "shell") return this.tell([list]);
    const paths = [...attacher.named.existing, ...attacher.found.map(({ path }) => path)];
    const run = this.kind === "fix" ? await this.checks.baseline(paths) : undefined;
    const failure = run && !run.passed && (await attacher.addBlamed(run.output)) ? run : undefined;
    if (!failure) await attacher.addNamed();
    if (attacher.found.length + attacher.named.missing.length === 0) {
      // A request that follows another often means the same files, and does not name them again.
      for (const path of this.recent) await attacher.add(path);
      await attacher.addLikely();
    }
    const settings = this.kind === "question" ? await attacher.settings() : undefined;
    const shown = handOver(attacher, this.parts);
    const isLost = attacher.found.length + attacher.named.missing.length === 0;
    this.tell([
      isLost ? list : undefined,
      ...shown,
      settings,
      failure && !this.parts.verify ? describeFailure(failure) : undefined,
    ]);
  }

  /** A renaming or a removal is done by code, on names that the person gave. Without such names it is another kind of work. */
  private async refactor(isFirst: boolean): Promise<string | undefined> {
    const { request, named } = this.briefed.attacher;
    const isRename = this.kind === "rename";
    const { rename, remove } = guideWording();
    const said = isFirst ? await this.voice.names(isRename ? rename : remove, isRename ? 2 : 4) : [];
    const names = said.map((name) => name.replace(/^[A-Z]\w*\.(?=\w{4})/, ""));
    const places = await Promise.all(
      names.map((name) => (mentions(request, name) ? definers(this.parts.files, name) : [])),
    );
    const within = (paths: string[]) =>
      paths.length > 1 ? paths.find((path) => named.existing.includes(path)) : paths[0];
    const [[old, name], [homes = []]] = [names, places];
    if (isRename && homes.length > 0 && name && mentions(request, name)) {
      const path = homes.length > 1 ? within(homes) : undefined;
      return `rename ${old} to ${name}${path ? ` in ${path}` : ""}`;
    }
    const removals = places.map((paths, at) => within(paths) && `remove ${names[at]} from ${within(paths)}`);
    if (!isRename && removals.length > 0 && removals.every(Boolean)) return removals.join("\n");
    const isAboutFiles = said.some(
      (each) => /[*/]|\.\w{1,4}$/.test(each) || this.briefed.listed.some((path) => path.startsWith(`${each}/`)),
    );
    this.kind = isAboutFiles ? "shell" : "edit";
    return undefined;
  }

  private async answer(): Promise<Spoken> {
    const reply = await this.voice.ask({
      lead: guideWording().answer,
      maxTokens: MOST_ANSWER_TOKENS,
      isEnough: (text) => firstThought(text) !== undefined,
    });
    return { ...reply, text: (firstThought(reply.text) ?? reply.text).trim() };
  }

  private async command(): Promise<Spoken> {
    const temperature = this.rounds > 1 ? 0.6 : undefined;
    const reply = await this.voice.ask({
      lead: `${guideWording().command}\n`,
      opening: "```sh\n",
      stop: ["```"],
      maxTokens: MOST_COMMAND_TOKENS,
      temperature,
    });
    return reply.stop === "length" || reply.runaway ? reply : { ...reply, text: `${reply.text.trimEnd()}\n\`\`\`` };
  }
}
