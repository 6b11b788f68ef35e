/** A request that is understood, and turned down. */
export class Refusal extends Error {}
