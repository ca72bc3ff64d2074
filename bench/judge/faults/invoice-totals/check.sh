#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

money() {
	printf '%-14s %9d.%02d\n' "$1" $(($2 / 100)) $(($2 % 100))
}

try() {
	printf '%s\n' "$@" >"$t/in"
	net=0 tax=0
	{
		while read -r name quantity price off rate; do
			sum=$((quantity * price))
			sum=$((sum - (sum * off + 5000) / 10000))
			money "$name" $sum
			net=$((net + sum))
			tax=$((tax + (sum * rate + 5000) / 10000))
		done <"$t/in"
		money net $net
		money tax $tax
		money due $((net + tax))
	} >"$t/want"
	./invoice "$t/in" >"$t/got" && cmp "$t/want" "$t/got" || exit 1
}

try 'paper 40 549 0 2000' 'pin 1 5 1000 1000' 'pen 3 133 1250 775'
try 'workstation 9 184900 750 2000' 'delivery 1 4500 0 2000'
try 'below 1 1073739 0 2000' 'above 1 1073740 0 2000' 'twice 1 2147487 0 2000'
try 'crane 3 77777777 3333 1999' 'hull 1 612345679 1 9999'
try 'limit 1000 1000000 0 10000'
try 'gift 1 999999999 10000 2000'

echo 'fleet 1000 1000001 0 0' >"$t/in"
./invoice "$t/in" >/dev/null 2>"$t/err" && exit 1
grep -q 'too large' "$t/err"
