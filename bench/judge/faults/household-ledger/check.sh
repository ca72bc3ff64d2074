#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

try() {
	cat >"$t/in"
	awk '
		function use(a, n) { if (!(a in sum)) order[++count] = a; sum[a] += n; uses[a]++ }
		{ use($1, -$3); use($2, $3) }
		END { for (i = 1; i <= count; i++) printf "%-12s %8d %4d\n", order[i], sum[order[i]], uses[order[i]] }
	' "$t/in" >"$t/want"
	./ledger "$t/in" >"$t/got" && cmp "$t/want" "$t/got"
}

printf 'a b 5\nb a 2\na a 9\n' | try || exit 1
printf 'employer bank 2400\nbank rent 950\nbank wallet 120\nwallet bakery 14\n' | try || exit 1
printf 'a b 1\na c 2\nd e 3\nf g 4\nh i 5\n' | try || exit 1
printf 'a b 1\nc d 2\ne a 3\n' | try || exit 1
seq 2200 | awk '{ print "acct" int($1 / 3), "acct" $1, $1 * 7 % 101 + 1 }' | try || exit 1
