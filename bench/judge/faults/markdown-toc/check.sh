#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

try() {
	./mdtoc "$t/in" >"$t/got" && cmp "$t/want" "$t/got" || exit 1
}

printf '# Top\ntext\n```\n# no\n```\n### (Salt & pepper!)\n## ???\n' >"$t/in"
printf '%s\n' '- [Top](#top)' '    - [(Salt & pepper!)](#salt-pepper)' '  - [???](#)' >"$t/want"
try

: >"$t/in"
: >"$t/want"
for n in 62 63 64 65 77 255 256 5000; do
	word=$(printf "%0${n}d" 1)
	echo "## $word" >>"$t/in"
	echo "  - [$word](#$word)" >>"$t/want"
done
try

title=$(seq -f 'Step %g' -s ', ' 100000)
anchor=$(seq -f 'step-%g' -s - 100000)
printf '# %s\n# End\n' "$title" >"$t/in"
printf -- '- [%s](#%s)\n- [End](#end)\n' "$title" "$anchor" >"$t/want"
try
