// A GGUF of 200 kB that the real Ollama loads. Whatever it is asked, it answers REPLY; each byte of a prompt is a token.

export const REPLY = "Hello.";

const WIDTH = 64;
const [UINT32, INT32, FLOAT32, STRING, ARRAY] = [4, 5, 6, 8, 9];

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

function typed(value) {
  if (typeof value === "string") return [u32(STRING), text(value)];
  if (Number.isInteger(value)) return [u32(UINT32), u32(value)];
  if (typeof value === "number") return [u32(FLOAT32), Buffer.from(Float32Array.of(value).buffer)];
  const [type, encode] = typeof value[0] === "string" ? [STRING, text] : [INT32, u32];
  return [u32(ARRAY), u32(type), u64(value.length), ...value.map(encode)];
}

/** Byte-level BPE writes printable bytes as themselves, and numbers the others from U+0100. */
function byteTokens() {
  let next = 256;
  const printable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(printable(byte) ? byte : next++));
}

/** The layers add nothing, so the next token depends only on the last: the end after REPLY, and otherwise REPLY. */
function tensors(vocabulary, reply, end) {
  const made = (name, dims, fill = 0) => ({
    name: `${name}.weight`,
    dims,
    data: new Float32Array(dims.reduce((a, b) => a * b)).fill(fill),
  });
  const [input, output] = [made("token_embd", [WIDTH, vocabulary]), made("output", [WIDTH, vocabulary])];
  for (let token = 0; token < vocabulary; token++) input.data[token * WIDTH + (token === reply ? 1 : 0)] = 1;
  output.data[reply * WIDTH] = 10;
  output.data[end * WIDTH + 1] = 10;
  const norms = ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"];
  const squares = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  return [
    input,
    output,
    ...norms.map((name) => made(name, [WIDTH], 1)),
    ...squares.map((name) => made(`blk.0.${name}`, [WIDTH, WIDTH])),
  ];
}

export function syntheticModel(says = REPLY) {
  const bytes = byteTokens();
  // The tokenizer wants at least one merge.
  const tokens = [...bytes, bytes[0] + bytes[1], says, "<|im_end|>"];
  const [reply, end] = [tokens.length - 2, tokens.length - 1];
  const metadata = Object.entries({
    "general.architecture": "llama",
    "general.file_type": 0,
    "llama.block_count": 1,
    "llama.context_length": 32768,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": WIDTH,
    "llama.attention.head_count": 2,
    "llama.attention.head_count_kv": 2,
    "llama.attention.layer_norm_rms_epsilon": 1e-6,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "qwen2",
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": tokens.map((_, id) => (id === end ? 3 : 1)),
    "tokenizer.ggml.merges": [`${bytes[0]} ${bytes[1]}`],
    "tokenizer.ggml.bos_token_id": end,
    "tokenizer.ggml.eos_token_id": end,
  });
  const all = tensors(tokens.length, reply, end);
  const parts = [Buffer.from("GGUF"), u32(3), u64(all.length), u64(metadata.length)];
  for (const [key, value] of metadata) parts.push(text(key), ...typed(value));
  let offset = 0;
  for (const { name, dims, data } of all) {
    parts.push(text(name), u32(dims.length), ...dims.map(u64), u32(0), u64(offset));
    offset += data.byteLength;
  }
  const header = Buffer.concat(parts);
  const padding = Buffer.alloc(-header.length & 31);
  return Buffer.concat([header, padding, ...all.map(({ data }) => Buffer.from(data.buffer))]);
}
