const body = (head: string): string => `${head}(void)\n{\n\tone();\n\ttwo();\n\tthree();\n\treturn 0;\n}\n`;

const KCONFIG = `source "scripts/Kconfig.include"
source "arch/$(SRCARCH)/Kconfig"
config MODULES
	bool "Modules, if you like"
	help
	  depends on NOTHING
	  config NOT_AN_OPTION
config DEBUG_INFO_DWARF4
	bool "DWARF"
config KASAN
	bool "KASAN"
	depends on HAVE_KASAN && !REALTIME
config KCSAN
	bool "KCSAN"
	depends on !KASAN
config REALTIME
	bool "Real time"
config UBSAN
	bool "UBSAN"
	depends on HAVE_UBSAN
choice
	prompt "Allocator"
config SLUB
	bool "SLUB"
config SLAB
	bool "SLAB"
endchoice
menuconfig NET
	bool "Networking"
if NET
menu "Protocols"
	depends on INET || \\
		EXOTIC
config SCTP
	tristate "SCTP"
	depends on IPV6 || IPV6=n
	select CHECKSUM
config SCTP_DEBUG
	bool "Debugging"
	depends on SCTP
endmenu
config INET
	bool "IP"
config IPV6
	tristate "IPv6"
config EXOTIC
	bool "Exotic"
	depends on BROKEN
endif # NET
config CHECKSUM
	tristate
config CHECKSUM_TEST
	tristate "Test"
	select CHECKSUM
config BLOCK
	bool "Block"
config RING
	tristate "Ring"
	depends on BLOCK
config RING_ACL
	bool "ACLs"
	depends on RING
config RING_FAST
	def_bool y
	depends on RING_ACL
`;

/** Enough of Linux to choose options in. Its `olddefconfig` only drops UBSAN, as a real one does what cannot hold. */
export const FAKE_LINUX: Record<string, string> = {
  Makefile: "libs-y := lib/\nolddefconfig:\n\t@sed -i /CONFIG_UBSAN/d .config; echo CONFIG_HAVE_KASAN=y >>.config\n",
  Kbuild: "obj-y += fs/ mm/\nobj-$(CONFIG_NET) += net/\n",
  Kconfig: KCONFIG,
  "scripts/Kconfig.include": "if-success = $(shell,true)\n",
  "scripts/kconfig/Makefile": "",
  "arch/x86/Kconfig": "config HAVE_KASAN\n\tdef_bool $(cc-option,-fsanitize=kernel-address)\n",
  "arch/arm64/Kconfig": "config ARM64\n\tdef_bool y\n",
  "arch/arm64/ring.c": body("int ring_write"),
  "fs/Makefile": "obj-y := open.o\nobj-$(CONFIG_RING) += ring/\n",
  "fs/open.c": `${body("SYSCALL_DEFINE0(sync)").replace("(void)", "")}#ifdef CONFIG_BLOCK\n#include "disk.c"\n#endif\n`,
  "fs/disk.c": body("static int disk_flush"),
  "fs/ring/Makefile": `obj-$(CONFIG_RING) += ring-fs.o
ring-fs-y := write.o \\
	$(addprefix deep/,tree.o) # comment.o
ring-fs-$(CONFIG_RING_ACL) += acl.o
include $(srctree)/lib/Makefile.shared
`,
  "fs/ring/write.c": `${body("int ring_write")}${body("static int probe")}#ifdef CONFIG_RING_FAST
${body("int ring_hurry")}#else
int ring_hurry(void) { return 0; }
#endif
`,
  "fs/ring/acl.c": body("int ring_set_acl"),
  "lib/Makefile": "obj-$(CONFIG_CHECKSUM) += checksum.o\nobj-$(CONFIG_REALTIME) += realtime.o\n",
  "lib/Makefile.shared": "SHARED ?= ../../lib\nring-fs-y += $(SHARED)/shared.o\n",
  "lib/checksum.c": body("int checksum"),
  "lib/realtime.c": body("int realtime_tick"),
  "mm/Makefile": `memory-y := nommu.o
memory-$(CONFIG_MMU) := mmap.o
obj-y += $(memory-y)
ifeq ($(CONFIG_SLUB),y)
obj-y += slub.o
else ifdef CONFIG_SLAB
obj-y += slab.o
endif
`,
  "net/Makefile": "obj-$(CONFIG_SCTP) += sctp.o\nsctp-objs := input.o\nobj-$(subst m,y,$(CONFIG_IPV6)) += stubs.o\n",
  "net/input.c": `${body("static int probe")}#if IS_ENABLED(CONFIG_IPV6)\n${body("int sctp_v6_receive")}#endif\n`,
};

/** A frame is a function, which a module in brackets or a file may follow. */
export function reportOf(frames: string[], headline?: string): string {
  const lines = frames.map((frame) => ` ${frame.replace(/^\w+/, "$&+0x1/0x20")}`);
  const first = headline ?? `BUG: KASAN: use-after-free in${lines[0]}`;
  return [first, "CPU: 0 PID: 1 Comm: repro Not tainted 6.1.0 #1", "Call Trace:", ...lines, ""].join("\n");
}
