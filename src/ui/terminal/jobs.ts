export interface Job {
  /** What the status line says while no phase is known. */
  label: string;
  /** The words that asked for it. They go back to the editor if it never starts. */
  typed?: string;
  run(signal: AbortSignal): Promise<void>;
}

export interface JobWatcher {
  changed(current: Job | undefined): void;
  failed(error: unknown): void;
  returned(typed: string[]): void;
}

/** Runs what the person asks for, one thing at a time and in order. */
export class Jobs {
  private waiting: Job[] = [];
  private running: AbortController | undefined;
  private drained: Promise<void> = Promise.resolve();

  constructor(private readonly watcher: JobWatcher) {}

  get busy(): boolean {
    return this.running !== undefined;
  }

  get queued(): string[] {
    return this.waiting.flatMap((job) => job.typed ?? []);
  }

  add(job: Job): void {
    this.waiting.push(job);
    if (!this.running) this.drained = this.drain();
  }

  /** Runs `job` as soon as the current one ends. */
  addNext(job: Job): void {
    this.waiting.unshift(job);
  }

  /** Hands what has not started back to the person. */
  takeBack(): void {
    const typed = this.queued;
    this.waiting = [];
    this.watcher.returned(typed);
  }

  /** Resolves once the running job has stopped. */
  cancel(): Promise<void> {
    this.takeBack();
    this.running?.abort();
    return this.drained;
  }

  private async drain(): Promise<void> {
    for (let job = this.waiting.shift(); job; job = this.waiting.shift()) {
      this.running = new AbortController();
      this.watcher.changed(job);
      try {
        await job.run(this.running.signal);
      } catch (error) {
        if (!this.running.signal.aborted) this.watcher.failed(error);
        // What was queued took this job's success for granted.
        this.takeBack();
      }
    }
    this.running = undefined;
    this.watcher.changed(undefined);
  }
}
