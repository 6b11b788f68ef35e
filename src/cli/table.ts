/** Every command and its line in `--help`. Each is defined by the file of its name in commands/. */
export const COMMANDS: Record<string, Record<string, string>> = {
  "Everyday:": {
    setup: "go from nothing to ready; safe to run again",
    use: "set the default model",
    check: "prove that the model can write a working program",
    bench: "measure seconds per solved task",
    code: "talk to the agent, or give it one request",
  },
  "Models and install:": {
    models: "rate the catalog for this machine",
    pull: "download and verify a model",
    rm: "remove a model",
    verify: "hash all that is installed",
    bundle: "pack Ollama and models for an offline install",
    doctor: "examine the install, and say how to fix it",
  },
  "Server:": {
    start: "start the server in the background",
    stop: "stop the server",
    serve: "run the server in the foreground",
    status: "show the server and the default model",
    unload: "free the model's memory",
    ollama: "run satyrn's own Ollama",
  },
  "Around the agent:": {
    history: "list, show, export or delete conversations",
    undo: "restore the files that the last turn changed",
    trust: "let a project's own settings count",
    config: "show settings and prompts, explain a ruling, store a key",
    mcp: "list MCP servers and their tools",
    index: "search a project by meaning",
    acp: "serve an editor over the Agent Client Protocol",
  },
  "Background work:": {
    run: "do a task on a branch, and verify it",
    runs: "list, show, apply or discard runs",
    task: "keep a board of tasks, and work through it",
    dashboard: "serve a local page of models, tasks and runs",
  },
  "The command itself:": {
    install: "link the satyrn command",
    uninstall: "remove that link",
    completion: "print a shell completion script",
  },
};
