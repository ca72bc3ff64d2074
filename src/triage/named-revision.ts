import type { Crash } from "../contract/crash.js";
import { type Revision, shortRefName } from "../data/index/revisions.js";
import type { OpenIndex } from "../evidence/open-index.js";
import { upstreamVersion } from "../parse/report/machine.js";
import { canonicalVersion, findVersions, type NamedVersion, readTag } from "../parse/report/versions.js";

/** A report, the crash that is triaged, and the report's other crashes, whose version numbers are ignored. */
export interface Reported {
  text: string;
  crash: Crash;
  others: Crash[];
}

interface Tag {
  name: string;
  product: string;
  version: string;
  /** Undefined unless its code is indexed. */
  revision: Revision | undefined;
}

interface Candidate extends NamedVersion {
  version: string;
  /** Whether the text says that it is this project's. */
  isOwn: boolean;
  /** Whether a distribution's numbering gives only the series (6.1) and hides the stable release. */
  isSeries: boolean;
}

/** Versions are looked for in this many lines at the top of the text, and on each side of the crash. */
const PROSE_LINES = 200;
const KERNEL = /\b(?:linux|kernel|uname|vmlinu[xz]|tainted)\b/;
/** Tag prefixes that any project uses, and that name no product. */
const NO_PRODUCT = /^(?:rel|release|releases|version|ver|stable|upstream|debian)?$/;
/** Other products whose versions a report may give. */
const OTHER_PRODUCT =
  /\b(?:gcc|g\+\+|clang|llvm|ld|binutils|gdb|lldb|valgrind|crash|rustc|python\d?|c?make|meson|bios|firmware|fw|qemu|glibc|musl|lib\w+|so|systemd|docker|ubuntu|debian|fedora|centos|rhel|alpine|proxmox|macos|android|freebsd|xen|zfs|zephyr|dpdk|openssl|driver|sdk)(?![a-z])/;

export const builtCommit = (printed: string | null): string | undefined =>
  /-g([0-9a-f]{7,40})\b/.exec(printed ?? "")?.[1];

const hasCode = (revision: Revision | undefined): revision is Revision => !!revision && revision.fileCount !== null;

function listTags({ names }: OpenIndex): Tag[] {
  const indexed = new Map(names.revisions.filter(hasCode).map((revision) => [revision.sha, revision]));
  return names.refs.flatMap(({ name, sha }) => {
    const read = name.startsWith("refs/tags/") ? readTag(shortRefName(name)) : undefined;
    return read ? { ...read, name: shortRefName(name), revision: indexed.get(sha) } : [];
  });
}

/** The versions in the prose that may be this project's. If any is explicitly the project's, the rest are dropped. */
function listCandidates({ text, crash, others }: Reported, products: string[], isKernel: boolean): Candidate[] {
  const isNear = (line: number): boolean => line <= PROSE_LINES || line >= crash.firstLine - PROSE_LINES;
  const isAnothers = (line: number): boolean =>
    others.some((other) => line >= other.firstLine && line <= other.lastLine);
  const last = Math.min(crash.lastLine, crash.firstLine + PROSE_LINES) + PROSE_LINES;
  const found = findVersions(text, (line) => isNear(line) && !isAnothers(line), last).flatMap((named) => {
    const { printed, subject, isAttached } = named;
    const word = subject.split(" ").at(-1) ?? "";
    const isKernels = KERNEL.test(word) || printed === crash.release;
    const isOwn = isKernel
      ? isKernels
      : !isKernels && products.some((product) => word.includes(product) || subject.startsWith(`${product} `));
    const isForeign = isKernels || isAttached || OTHER_PRODUCT.test(subject);
    // After an unknown word, which may name another product, a version of only two numbers is too vague.
    const isVague = subject !== "" && /^\d+\.\d+(?!\.\d|-rc)/.test(printed);
    const upstream = isKernel ? upstreamVersion(printed.replace(/^v/i, "")) : printed;
    const version = upstream && canonicalVersion(upstream);
    const isSeries = isKernel && /^\d+\.\d+$/.test(upstream ?? "");
    return version && (isOwn || !(isForeign || isVague)) ? { ...named, version, isOwn, isSeries } : [];
  });
  return found.some(({ isOwn, isSeries }) => isOwn && !isSeries) ? found.filter(({ isOwn }) => isOwn) : found;
}

/**
 * The version that the kernel printed or, if that is only a series, the prose's releases in that series. Undefined if
 * the kernel printed none.
 */
function preferRelease({ release, version: upstream, firstLine }: Crash, prose: Candidate[]): Candidate[] | undefined {
  const version = upstream && canonicalVersion(upstream);
  if (!release || !version) return undefined;
  const isSeries = /^\d+\.\d+$/.test(upstream);
  const exact = isSeries ? prose.filter((named) => named.version.startsWith(`${version}.`)) : [];
  const printed = { printed: release, subject: "", isAttached: false, line: firstLine, version, isOwn: true, isSeries };
  return exact.length > 0 ? exact : [printed];
}

function explain({ printed, line, isSeries }: Candidate, label: string, crash: Crash, isExact: boolean): string {
  const source =
    printed === crash.release ? `the report's release ${printed}` : `${printed} on line ${line} of the report`;
  if (isSeries) return `Using ${label}, which only starts the series of ${source}. Give --rev if you know better.`;
  if (!isExact) return `Using ${label}, the last tag before ${source}, whose own commit is not indexed.`;
  return `Using ${label}, which matches ${source}.`;
}

/** The indexed revision that a report or its prose names. `notes` is told which, or why none was taken. */
export function findNamedRevision(
  index: OpenIndex,
  reported: Reported,
  isKernel: boolean,
  notes: string[],
): Revision | undefined {
  const { crash } = reported;
  const { names, location } = index;
  const tags = listTags(index);
  const products = [
    ...new Set([location.name.toLowerCase().replace(/[-_.].*/, ""), ...tags.map(({ product }) => product)]),
  ].filter((product) => product.length > 1 && !NO_PRODUCT.test(product));
  const prose = listCandidates(reported, products, isKernel);
  // The kernel's release is used only for a kernel tree: a module's v6.1 tag is unrelated to the kernel it ran in.
  const named = (isKernel ? preferRelease(crash, prose) : undefined) ?? prose;

  for (const candidate of named) {
    const hash = builtCommit(candidate.printed);
    const own = names.withHash(
      names.recorded(`refs/tags/v${candidate.printed}`) ?? names.recorded(`refs/tags/${candidate.printed}`),
    );
    const built = hash ? names.revisions.find(({ sha }) => sha.startsWith(hash)) : undefined;
    const exact = [built, candidate.printed === crash.release ? own : undefined].find(hasCode);
    if (!exact) continue;
    notes.push(explain({ ...candidate, isSeries: false }, names.label(exact.sha), crash, true));
    return exact;
  }

  const tagsOf = ({ version, subject }: Candidate): Tag[] => {
    const alike = tags.filter((tag) => tag.version === version);
    const called = alike.filter(({ product }) => product !== "" && subject.includes(product));
    return called.length > 0 ? called : alike;
  };
  const known = named.filter((candidate) => candidate.isOwn || tagsOf(candidate).length > 0);
  const [first] = known;
  if (!first) return undefined;
  const versions = [...new Set(known.map(({ version }) => version))];
  const indexed = tagsOf(first).filter(({ revision }) => revision);
  const [tag] = indexed;
  if (versions.length > 1 || indexed.some(({ revision }) => revision !== tag?.revision)) {
    const listed = (versions.length > 1 ? versions : indexed.map(({ name }) => name)).slice(0, 5).join(", ");
    notes.push(`The report could be from any of ${listed}, so none of them was chosen. Give --rev.`);
    return undefined;
  }
  if (tag) notes.push(explain(first, tag.name, crash, !builtCommit(first.printed)));
  // A kernel's release needs no note here, since `compareTrees` reports a mismatch later.
  else if (first.printed !== crash.release) {
    const [lacking] = tagsOf(first);
    const remedy = lacking ? ` Run \`faultline index ${location.name} --rev ${lacking.name}\`.` : "";
    notes.push(`The report names ${first.printed} on line ${first.line}, which is not indexed.${remedy}`);
  }
  return tag?.revision;
}
