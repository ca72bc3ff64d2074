import { createHome } from "./evidence.js";
import { createRepository, type Files } from "./repository.js";

const SOUND = `#include <stdlib.h>

static int *ring_alloc(int slots)
{
	return calloc(slots, sizeof(int));
}

int ring_sum(int slots)
{
	int *ring = ring_alloc(slots);
	int sum = 0;

	for (int i = 0; i < slots; i++)
		sum += ring[i];
	free(ring);
	return sum;
}
`;
export const FAULTY = SOUND.replace("i < slots", "i <= slots");

export const REPORT = `==77==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x502000000020 at pc 0x401234 bp 0x7ffd1 sp 0x7ffd0
READ of size 4 at 0x502000000020 thread T0
    #0 0x401234 in ring_sum /build/ring.c:14
    #1 0x401180 in main /build/main.c:5

0x502000000020 is located 0 bytes after 16-byte region [0x502000000010,0x502000000020)
allocated by thread T0 here:
    #0 0x7f0001 in calloc ../../../../src/libsanitizer/asan/asan_malloc_linux.cpp:77
    #1 0x401200 in ring_alloc /build/ring.c:5
    #2 0x401210 in ring_sum /build/ring.c:10
    #3 0x401180 in main /build/main.c:5

SUMMARY: AddressSanitizer: heap-buffer-overflow /build/ring.c:14 in ring_sum
`;

export const TARGET = {
  build: "cc -g -fsanitize=address -no-pie -o prog main.c ring.c",
  run: "ASAN_OPTIONS=detect_leaks=0 ./prog",
  unsandboxed: true,
  runs: 2,
};

/** An indexed program whose tag v1 is sound, and whose tag v2, at HEAD, crashes as `REPORT` says. */
export async function createRingProject(culpritMessage = "ring: include the last slot", files: Files = {}) {
  const repository = createRepository("ring");
  const main = "int ring_sum(int slots);\n\nint main(void)\n{\n\treturn ring_sum(4);\n}\n";
  repository.commit("Add a ring", { "main.c": main, "ring.c": SOUND, ...files });
  repository.git("tag", "v1");
  const culprit = repository.commit(culpritMessage, { "ring.c": FAULTY });
  repository.git("tag", "v2");
  const { home, index } = createHome();
  await index(repository.path, { rev: ["v1", "v2"] });
  return { repository, home, culprit, patch: `${repository.git("diff", "v2", "v1")}\n` };
}
