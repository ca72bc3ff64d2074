#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

# try WIDTH SAMPLE...
try() {
	width=$1
	shift
	printf '%s\n' "$@" >"$t/in"
	sort -n "$t/in" | awk -v w="$width" '
		NR == 1 { min = $1 }
		{ last = int(($1 - min) / w); bin[last]++ }
		END {
			for (i = 0; i <= last; i++) {
				seen += bin[i]
				printf "%d-%d ms: %d (%d%%)\n", min + i * w, min + i * w + w - 1, bin[i], seen * 100 / NR
			}
			print NR " samples"
		}' >"$t/want"
	./lathist "$width" "$t/in" >"$t/got" && cmp "$t/want" "$t/got" || exit 1
}

try 25 112 140 131 100 187 119 200 126 108 163
try 25 100 150 199
try 25 100 150 201
try 10 3 18 18 47 22
try 7 42 42 42
try 1 5 6 9 9
try 4 $(seq 0 3 6000)
