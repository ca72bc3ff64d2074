#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

# With a prize for everyone, each entrant wins exactly once.
for n in 1 2 7 300; do
	seq $n | awk '{ print "sold p" NR, NR % 9 + 1 } END { print "draw " NR + 1 }' >"$t/in"
	./raffle "$t/in" >"$t/out" || exit 1
	{ echo winners:; seq -f 'p%g' $n; } | sort >"$t/want"
	tr ' ' '\n' <"$t/out" | sort | cmp "$t/want" - || exit 1
done

# Each ordered pair of winners comes up as often as the tickets say, within
# seven standard deviations.
{
	printf 'sold %s\n' 'a 2' 'b 12' 'c 1' 'd 3'
	seq 12000 | sed 's/.*/draw 2/'
} >"$t/in"
./raffle "$t/in" >"$t/out" || exit 1
awk '
	BEGIN { w["a"] = 2; w["b"] = 12; w["c"] = 1; w["d"] = 3 }
	NF != 3 || $2 == $3 || !($2 in w) || !($3 in w) { bad = 1 }
	{ seen[$2 $3]++ }
	END {
		for (x in w)
			for (y in w) {
				if (x == y)
					continue
				p = w[x] / 18 * w[y] / (18 - w[x])
				if ((seen[x y] - NR * p) ^ 2 > 49 * NR * p * (1 - p))
					bad = 1
			}
		exit bad || NR != 12000
	}' "$t/out"
