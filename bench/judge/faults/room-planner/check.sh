#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

try() {
	printf '%s\n' "$@" >"$t/in"
	awk -F '[-:]' '
		{ for (m = $1 * 60 + $2; m < $3 * 60 + $4; m++) used[m] = 1 }
		END {
			for (m = 0; m < 1440; m = e) {
				for (e = m; e < 1440 && (e in used) == (m in used); e++)
					;
				if (m in used) { sum += e - m; blocks++ }
				else printf "free %02d:%02d-%02d:%02d\n", m / 60, m % 60, e / 60, e % 60
			}
			printf "in use for %d minutes in %d blocks\n", sum, blocks
		}' "$t/in" >"$t/want"
	./planner "$t/in" >"$t/got" && cmp "$t/want" "$t/got" || exit 1
}

try 09:00-09:30 14:00-15:00 09:15-10:00
try 09:00-10:00 11:00-12:00 15:00-16:00 09:30-11:30
try 09:00-10:00 11:00-12:00 10:00-11:00
try 09:00-10:00 11:00-12:00 10:01-10:59
try 08:00-08:10 09:00-09:10 10:00-10:10 11:00-11:10 20:00-24:00 07:00-12:00
try 13:00-14:00 03:00-04:00 00:00-24:00 05:00-06:00
try $(seq 0 4 1436 | awk '{ printf "%02d:%02d-%02d:%02d\n", $1 / 60, $1 % 60, $1 / 60, $1 % 60 + 2 }') 02:01-19:33
