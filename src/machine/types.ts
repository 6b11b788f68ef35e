export const GIB = 2 ** 30;
export const MIB = 2 ** 20;

export interface Gpu {
  name: string;
  vendor: "nvidia" | "amd" | "intel" | "apple" | "unknown";
  /** The most that it can hold; 0 when that is not known. */
  totalBytes: number;
  /** What other programs hold now. */
  usedBytes: number;
  /** `unified` memory is a share of RAM. Ollama leaves `integrated` GPUs unused. */
  kind: "discrete" | "unified" | "integrated";
}

export interface Machine {
  cpu: string;
  /** Physical cores that satyrn may use. */
  cores: number;
  ramBytes: number;
  gpus: Gpu[];
  /** Free space on the model store's volume; undefined for a machine that was only described. */
  diskBytes?: number;
}
