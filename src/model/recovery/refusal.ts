/** A call that cannot run. The message tells the model how to put it right. */
export class Refusal extends Error {}
