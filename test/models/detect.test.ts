import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { appleGpu, windowsGpus } from "../../src/machine/desktop.ts";
import { linuxCores, linuxGpus } from "../../src/machine/linux.ts";
import { parseNvidia } from "../../src/machine/nvidia.ts";
import { containerLimit } from "../../src/machine/ram.ts";
import { reportedGpus } from "../../src/machine/server-report.ts";
import { satyrn, scratch } from "../support/cli.ts";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const brief = (gpus) =>
  gpus.map((gpu) => [gpu.kind, Math.round(gpu.totalBytes / MIB), Math.round(gpu.usedBytes / MIB)]);

test.each([
  ["NVIDIA H200, 143771, 0\n", [["discrete", 143771, 0]]],
  ["NVIDIA GeForce RTX 3080, 10240, 501\r\n", [["discrete", 10240, 501]]],
  [
    "NVIDIA GeForce RTX 4090, 24564, 4850\nNVIDIA GeForce RTX 4080, 16376, 0\n",
    [
      ["discrete", 24564, 4850],
      ["discrete", 16376, 0],
    ],
  ],
  ["NVIDIA GB10, [N/A], [N/A]", [["unified", 63488, 0]]],
  ["Orin (nvgpu), [N/A], [N/A]", [["unified", 63488, 0]]],
  ["NVIDIA RTX Spark N1X, 8128, 0", [["unified", 63488, 0]]],
  ["NVIDIA GB100, [Insufficient Permissions], [N/A]", [["discrete", 0, 0]]],
  ["NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", []],
])("nvidia-smi: %j", (output, expected) => {
  expect(brief(parseNvidia(output, 64 * GIB))).toEqual(expected);
});

const card = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`sys/class/drm/card1/device/${name}`, `${text}\n`]));
const amd = (vram, gtt, more) =>
  card({ vendor: "0x1002", mem_info_vram_total: vram, mem_info_gtt_total: gtt, ...more });
const halo = { "sys/class/kfd/kfd/topology/nodes/1/properties": "simd_count 80\ngfx_target_version 110501\n" };

test.each([
  [
    "a Radeon card",
    amd(16 * GIB, 8 * GIB, { mem_info_vram_used: GIB, mem_info_vram_vendor: "samsung" }),
    ["discrete", 16384, 1024],
  ],
  ["an APU with a large GTT", amd(2147483648, 64933629952), ["integrated", 2048, 0]],
  ["an APU with a large carve-out", amd(8 * GIB, 12 * GIB), ["integrated", 8192, 0]],
  ["Strix Halo on GTT", { ...amd(512 * MIB, 96 * GIB), ...halo }, ["unified", 98304, 0]],
  ["Strix Halo carved out", { ...amd(96 * GIB, 15 * GIB), ...halo }, ["discrete", 98304, 0]],
  [
    "Intel graphics",
    card({ vendor: "0x8086", uevent: "DRIVER=i915\nPCI_SLOT_NAME=0000:00:02.0" }),
    ["integrated", 0, 0],
  ],
  ["an Arc card", card({ vendor: "0x8086", "tile0/physical_vram_size_bytes": "0x300000000" }), ["discrete", 12288, 0]],
])("sysfs: %s", (_, files, expected) => {
  expect(brief(linuxGpus(scratch(files)))).toEqual([expected]);
});

test("threads of one core count once", () => {
  const siblings = ["0-1", "0-1", "2-3", "2-3", "4"];
  const files = siblings.map((text, cpu) => [`sys/devices/system/cpu/cpu${cpu}/topology/thread_siblings_list`, text]);
  expect(linuxCores(scratch(Object.fromEntries(files)))).toBe(3);
});

test.each([
  ["no limit", "0::/", { "memory.max": "max" }, Number.POSITIVE_INFINITY],
  ["no files for its group", "0::/a/b", {}, Number.POSITIVE_INFINITY],
  ["its own limit", "0::/", { "memory.max": `${4 * GIB}` }, 4 * GIB],
  ["a parent's limit", "0::/a/b", { "a/memory.max": `${2 * GIB}`, "a/b/memory.max": "max" }, 2 * GIB],
  ["version 1", "3:cpu,cpuacct:/x\n5:memory:/docker/x", { "memory/memory.limit_in_bytes": `${GIB}` }, GIB],
])("a container with %s", (_, groups, limits, expected) => {
  const files = Object.entries(limits).map(([path, text]) => [`sys/fs/cgroup/${path}`, text]);
  expect(containerLimit(scratch({ "proc/self/cgroup": groups, ...Object.fromEntries(files) }))).toBe(expected);
});

test("a Mac's share is at most what Macs report, unless the owner has set it", () => {
  const share = (ram, limit = "0\n") => appleGpu("Apple M3", ram * GIB, limit).totalBytes / GIB;
  expect(share(16)).toBeCloseTo(10.67, 1);
  expect(share(128)).toBe(96);
  expect(share(16, "14336\n")).toBe(14);
});

test("Windows adapters are told apart by name", () => {
  const kinds = {
    "AMD Radeon RX 7900 XTX": "discrete",
    "AMD Radeon AI PRO R9700": "discrete",
    "Intel(R) Arc(TM) B580 Graphics": "discrete",
    "AMD Radeon(TM) 780M": "integrated",
    "AMD Radeon(TM) RX Vega 10 Graphics": "integrated",
    "Intel(R) Arc(TM) 140V GPU (16GB)": "integrated",
  };
  const models = [...Object.keys(kinds), "NVIDIA GeForce RTX 4090", "Microsoft Basic Display Adapter"];
  const found = windowsGpus(models.map((model) => ({ model, vram: 8192 })));
  expect(Object.fromEntries(found.map((gpu) => [gpu.name, gpu.kind]))).toEqual(kinds);
});

test("the server's report is read from its last start", () => {
  const start = 'level=INFO msg="Listening on 127.0.0.1:11535 (version 0.24.0)"\n';
  const device = (fields) => `level=INFO source=types.go:60 msg="inference compute" ${fields}\n`;
  const cpu = device(
    'id=cpu library=cpu compute="" name=cpu description=cpu type="" total="23.5 GiB" available="20.0 GiB"',
  );
  const cuda = device(
    'library=CUDA description="NVIDIA GeForce RTX 4090" type=discrete total="24.0 GiB" available="22.5 GiB"',
  );
  const metal = device('library=Metal description="Apple M3" type=discrete total="11.0 GiB" available="11.0 GiB"');
  expect(reportedGpus(start, 16 * GIB)).toBeUndefined();
  expect(reportedGpus(start + cuda + start + cpu, 16 * GIB)).toEqual([]);
  expect(brief(reportedGpus(start + cuda, 16 * GIB))).toEqual([["discrete", 24576, 1536]]);
  expect(brief(reportedGpus(start + metal, 16 * GIB))).toEqual([["unified", 11264, 0]]);
});

test.skipIf(process.platform === "win32")(
  "`models` finds a card through nvidia-smi, and outlasts one that hangs",
  async () => {
    const cards = async (script) => {
      const bin = scratch({ "nvidia-smi": `#!/bin/sh\n${script}\n` });
      chmodSync(join(bin, "nvidia-smi"), 0o755);
      const { stdout } = await satyrn(["models", "--json"], { env: { PATH: bin + delimiter + process.env.PATH } });
      return JSON.parse(stdout).machine.gpus.filter((gpu) => gpu.vendor === "nvidia");
    };
    const [found, hung] = await Promise.all([cards("echo 'NVIDIA L4, 23034, 0'"), cards("exec sleep 600")]);
    expect([brief(found), hung]).toEqual([[["discrete", 23034, 0]], []]);
  },
);
