#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

# Stale pointers on the stack must not hide a leak.
export LSAN_OPTIONS=use_stacks=0:use_registers=0

try() {
	./flatten "$t/in" >"$t/got" && cmp "$t/want" "$t/got" || exit 1
}

printf '[a]\nx = 1\nx = 2\n[b]\ny = two words\n' >"$t/in"
printf 'a.x=2\nb.y=two words\n' >"$t/want"
try

printf '[base]\nworkers = 4\nlog = warn\n[staging : base]\nbanner = hi\n' >"$t/in"
printf '%s\n' base.workers=4 base.log=warn staging.workers=4 staging.log=warn staging.banner=hi >"$t/want"
try

printf '[a]\nx = 1\ny = 2\n[b : a]\nx = 3\nx = 4\n[c : b]\ny = 5\n[d : a]\n' >"$t/in"
printf '%s\n' a.x=1 a.y=2 b.x=4 b.y=2 c.x=4 c.y=5 d.x=1 d.y=2 >"$t/want"
try

long=$(printf '%0250d' 7)
seq 300 | awk -v v="$long" '
	NR == 1 { print "[p1]\nkept = " v }
	NR > 1 { print "[p" NR " : p" NR - 1 "]" }
	{ print "n = " NR }' >"$t/in"
seq 300 | awk -v v="$long" '{ print "p" NR ".kept=" v "\np" NR ".n=" NR }' >"$t/want"
try
