import { createRepository } from "../support/repository.js";

export const makefile = (sublevel: number) => `VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = ${sublevel}\nEXTRAVERSION =\n`;

const RING = `#include "ring.h"

static void ring_trace(struct ring *ring)
{
	ring->traced++;
}

int ring_resize(struct ring *ring, int slots)
{
	int *fresh = kcalloc(slots, sizeof(int));

	if (!fresh)
		return -1;
	ring->slots = fresh;
	ring->size = slots;
	return 0;
}

void ring_drop(struct ring *ring)
{
	ring_trace(ring);
	kfree(ring->slots);
	ring->slots = NULL;
}

int ring_write(struct file *file, int value)
{
	struct ring *ring = file->private;

	if (ring->slots)
		ring->slots[ring->head++ % ring->size] = value;
	return 0;
}
`;
export const RING_FILE = "drivers/ring/ring.c";
export const SOUND = RING.replace("ring->traced++", "ring->traced += 2");
export const FAULTY = SOUND.replace("\tring->slots = NULL;\n", "\tring->head = 0;\n");

export const entry = (name: string, body: string) => `int ${name}(struct file *file, int value)\n{\n\t${body};\n}\n`;
export const SYSTEM_CALLS = [
  entry("vfs_write", "return file->ops->write(file, value)"),
  entry("ksys_write", "return vfs_write(file, value)"),
].join("\n");

export const report = (release = "6.1.90") => `BUG: KASAN: use-after-free in ring_write+0x48/0x60 [ring]
Write of size 4 at addr ffff888000001000 by task repro/30
CPU: 0 PID: 30 Comm: repro Not tainted ${release} #1
Call Trace:
 kasan_report+0xa1/0xc8
 ring_write+0x48/0x60 [ring]
 vfs_write+0x22/0x40
 ksys_write+0x14/0x20

Allocated by task 30:
 __kmalloc+0xb1/0xdd
 ring_resize+0x28/0x80 [ring]

Freed by task 31:
 kfree+0x10/0x90
 ring_drop+0x20/0x40 [ring]
`;

/** A tiny kernel. v6.1.89 is sound, and v6.1.90, at HEAD, crashes as `report` says. */
export function createKernel() {
  const repository = createRepository("linux");
  const { commit, git } = repository;
  commit("Import", {
    Makefile: makefile(89),
    MAINTAINERS:
      "RING\nM:\tRita <rita@example.org>\nL:\tring@example.org\nF:\tdrivers/ring/\n\nTHE REST\nM:\tLee <lee@example.org>\nF:\t*\nF:\t*/\n",
    "init/main.c": entry("start_kernel", "return 0"),
    "kernel/panic.c": entry("panic", "return 0"),
    "fs/read_write.c": SYSTEM_CALLS,
  });
  const driver = commit("ring: add the driver", { [RING_FILE]: RING, "drivers/ring/Makefile": "obj-m += ring.o\n" });
  const earlierFix = commit(`ring: fix the count\n\n${report("6.1.80")}`, { [RING_FILE]: SOUND });
  git("tag", "v6.1.89");
  const culprit = commit("ring: reset the head on drop", { [RING_FILE]: FAULTY });
  const comment = commit("ring: mark the end", { [RING_FILE]: `${FAULTY}\n/* The end. */\n` });
  const base = commit("Linux 6.1.90", { Makefile: makefile(90) });
  git("tag", "v6.1.90");
  return { ...repository, driver, earlierFix, culprit, comment, base };
}
