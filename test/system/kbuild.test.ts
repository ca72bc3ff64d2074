import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import type { TargetOptions } from "../../src/contract/operations/validation.js";
import { createProject } from "../lab/project.js";
import { type Files, temporaryFolder } from "../support/repository.js";

// What a real kernel would need minutes to show: a tree with kbuild's interface, real make and GCC, and a scripted QEMU.

const makefile = (configure: string) => `${configure}:
\tgrep -Fwf Kconfig $(O)/.config > $(O)/kept; mv $(O)/kept $(O)/.config
bzImage:
\tmkdir -p $(O)/arch/x86/boot; cat $(O)/.config fs/built.c > $(O)/arch/x86/boot/bzImage
`;
const TREE = {
  Makefile: makefile("olddefconfig"),
  "scripts/kconfig/Makefile": "olddefconfig:\n",
  Kconfig: "CONFIG_KASAN\nCONFIG_TTY\nCONFIG_EXT4_FS\nCONFIG_CMDLINE_OVERRIDE\n",
  "fs/built.c": "faulty\n",
  "fs/unbuilt.c": "\n",
};
const REPAIR = { "fs/built.c": "sound\n" };
const SMALL_REPRODUCER = "int main(void) { return 0; }\n";

/** `guest` is the shell script that plays the VM. */
function createKernel({
  files = TREE as Files,
  config = "CONFIG_KASAN=y\n",
  guest = "ends; faulty && crash; true",
} = {}) {
  const project = createProject(files);
  const folder = temporaryFolder();
  function file(name: string, text: string) {
    writeFileSync(join(folder, name), text, { mode: 0o755 });
    return join(folder, name);
  }
  file(
    "qemu-system-x86_64",
    `#!/bin/sh
eval "$(echo "$@" | grep -o 'FL_[A-Z]*=[0-9a-z]*')"
image=../out/arch/x86/boot/bzImage
say() { echo "faultline-$FL_TOKEN: $1 0"; }
ends() { say exited; say finished; }
faulty() { grep -q faulty $image && grep -q CONFIG_KASAN=y $image; }
crash() { printf 'BUG: KASAN: use-after-free in f+0x1/0x2\\nCall Trace:\\n f+0x1/0x2\\n'; exit 0; }
echo >> ${folder}/boots; boots=$(wc -l < ${folder}/boots)
say booted; read -r order; say loaded; read -r order seconds linger rest; say started; ${guest}; say alive
`,
  );
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  const target = { config: file("config", config), repro: file("repro.c", SMALL_REPRODUCER) };
  const machine = {
    arch: "x86_64",
    accel: "tcg",
    unsandboxed: true,
    coldBoot: true,
    parallel: 1,
    attempts: 1,
  } as const;
  const validate = (change: Files, options: TargetOptions = {}) =>
    project.validate(change, { build: undefined, run: undefined, ...target, ...machine, ...options });
  return { validate, file };
}

afterEach(() => void vi.unstubAllEnvs());

test("a tree from before olddefconfig and the top Kconfig is configured", async () => {
  const old = {
    Makefile: makefile("oldconfig").replace("Kconfig", "fs/Kconfig"),
    "scripts/kconfig/Makefile": "oldconfig:\n",
  };
  const { validate } = createKernel({ files: { ...old, "fs/Kconfig": TREE.Kconfig, "fs/built.c": "faulty\n" } });
  expect((await validate(REPAIR)).verdict).toBe("crash-gone");
});

test("the guest's options win over any line of the config", async () => {
  const config = "CONFIG_KASAN=y\nCONFIG_TTY=y\n# CONFIG_TTY is not set\nCONFIG_CMDLINE_OVERRIDE=y\n";
  const { log } = await createKernel({ config }).validate(REPAIR, { test: 'cat "$KBUILD_OUTPUT/.config"; false' });
  expect(log).toBe("CONFIG_KASAN=y\nCONFIG_TTY=y\n# CONFIG_CMDLINE_OVERRIDE is not set");
});

test("no crash is explained by the options that were dropped", async () => {
  const config = "CONFIG_CC_HAS_THING=y\nCONFIG_NEW_FS=y\nCONFIG_KCSAN=y\n";
  const { verdict, summary } = await createKernel({ config }).validate(REPAIR);
  expect(verdict).toBe("not-reproduced");
  expect(summary).toMatch(/loses CONFIG_KCSAN, CONFIG_NEW_FS\.$/);
});

test("a patch to Kconfig that takes the sanitizer away proves nothing", async () => {
  const { verdict, concerns } = await createKernel().validate({ Kconfig: TREE.Kconfig.replace("KASAN", "OTHER") });
  expect(verdict).toBe("not-reproduced");
  expect(concerns).toEqual([{ kind: "masking", message: "It switches off CONFIG_KASAN." }]);
});

test("a config that a test command changed does not vouch for the next patch", async () => {
  const { validate } = createKernel();
  await validate(REPAIR, { test: 'echo CONFIG_TTY=y > "$KBUILD_OUTPUT/.config"' });
  expect((await validate({ "fs/built.c": "still faulty\n" })).verdict).toBe("still-crashes");
});

test("lucky runs of the very same image are no crash-gone", async () => {
  const { validate } = createKernel({ guest: "[ $boots -le 3 ] && crash; ends" });
  expect(await validate({ "fs/unbuilt.c": "int a;\n" })).toMatchObject({
    verdict: "not-reproduced",
    summary: expect.stringContaining("changes nothing in this build"),
  });
});

test("a crash that comes seconds after a looping reproducer was killed is waited for", async () => {
  const { validate } = createKernel({ guest: "say finished; [ $linger -ge 3 ] && crash; true" });
  expect((await validate(REPAIR)).verdict).toBe("still-crashes");
});

test("a new Clang makes a new baseline, and a missing one is named at once", async () => {
  const { validate, file } = createKernel();
  const options = { makeArg: ["LLVM=-99"] };
  await expect(validate(REPAIR, options)).rejects.toThrow(/clang-99 was not found/);
  const remembered = async () => (await validate(REPAIR, options)).baseline?.cached;
  file("clang-99", "one");
  expect([await remembered(), await remembered()]).toEqual([false, true]);
  file("clang-99", "another");
  expect(await remembered()).toBe(false);
});

test("a config that needs Clang gets the nearest installed, and any other says how the compiler differs", async () => {
  const Makefile = `${TREE.Makefile}\techo "$(LLVM)" > $(O)/llvm\n`;
  const config = "CONFIG_CC_IS_CLANG=y\nCONFIG_CLANG_VERSION=980001\n";
  const options = { repro: undefined, test: 'cat "$KBUILD_OUTPUT/llvm"; false' };
  const followed = createKernel({ files: { ...TREE, Makefile }, config: `${config}CONFIG_KMSAN=y\n` });
  for (const tool of [
    "clang",
    "ld.lld",
    "llvm-ar",
    "llvm-nm",
    "llvm-objcopy",
    "llvm-objdump",
    "llvm-readelf",
    "llvm-strip",
  ])
    followed.file(`${tool}-97`, "#!/bin/sh\necho 97\n");
  expect(await followed.validate(REPAIR, options)).toMatchObject({
    log: "-97",
    notes: [expect.stringMatching(/Clang 98.*Clang 97/)],
  });
  const other = await createKernel({ files: { ...TREE, Makefile }, config }).validate(REPAIR, options);
  expect(other).toMatchObject({
    log: "",
    notes: [expect.stringMatching(/made with Clang 98, and is built with GCC \d+/)],
  });
});

test("a quick check that fails for its own flags does not fail the patch", async () => {
  const saved = "savedcmd_fs/built.o := gcc --refused-flag -c -o fs/built.o /fs/built.c ";
  const Makefile = `${TREE.Makefile}\tmkdir -p $(O)/fs; echo '${saved}' > $(O)/fs/.built.o.cmd\n`;
  expect(await createKernel({ files: { ...TREE, Makefile } }).validate(REPAIR)).toMatchObject({
    verdict: "crash-gone",
    concerns: [],
  });
});

test("a QEMU that is ended from outside is not said to have reset", async () => {
  const guest = 'faulty && crash; echo "qemu-system-x86_64: terminating on signal 15"; exit 0';
  expect((await createKernel({ guest }).validate(REPAIR)).summary).toMatch(/QEMU died .*signal 15/);
});

test("a reproducer that does not compile has its own code", async () => {
  const { validate, file } = createKernel();
  await expect(validate(REPAIR, { repro: file("bad.c", "int main(void) { oops; }") })).rejects.toMatchObject({
    code: "bad-reproducer",
  });
});
