#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

cat >"$t/in" <<END
5 km mi
12 inch cm
3 kg s
2.5 pound g
90 min hour
1 lb ounce
1 mile foot
3 foot metre
16 ounce pound
2 oz gram
1 pound ft
1 foot h
4 cubit m
4 m cubit
END
cat >"$t/want" <<END
5 km = 3.10686 mi
12 inch = 30.48 cm
cannot convert mass to time
2.5 pound = 1133.98 g
90 min = 1.5 hour
1 lb = 16 ounce
1 mile = 5280 foot
3 foot = 0.9144 metre
16 ounce = 1 pound
2 oz = 56.699 gram
cannot convert mass to length
cannot convert length to time
unknown unit cubit
unknown unit cubit
END
./unitconv "$t/in" >"$t/got" && cmp "$t/want" "$t/got"
