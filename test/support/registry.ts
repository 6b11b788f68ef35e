import { sha256 } from "./file-server.ts";

/** The paths at which an Ollama registry serves `<name>:latest` with these weights. */
export function registryFiles(name, weights) {
  const config = Buffer.from("{}");
  const part = (mediaType, data) => ({ mediaType, digest: `sha256:${sha256(data)}`, size: data.length });
  const manifest = {
    schemaVersion: 2,
    config: part("application/vnd.docker.container.image.v1+json", config),
    layers: [part("application/vnd.ollama.image.model", weights)],
  };
  const blobs = [config, weights].map((data) => [`/v2/library/${name}/blobs/sha256:${sha256(data)}`, data]);
  return { [`/v2/library/${name}/manifests/latest`]: JSON.stringify(manifest), ...Object.fromEntries(blobs) };
}
