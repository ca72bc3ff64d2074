#!/bin/sh
t=$(mktemp -d) || exit 1
trap 'rm -rf "$t"' EXIT

printf '%s\n' 'd = b + c + b' 'b = a + 1' 'c = a + a' 'a = 5' 'e = nowhere + 1' >"$t/1"
printf '%s\n' 'wages = 5200' 'costs = wages + reserve' 'reserve = total + 100' 'total = costs + 250' \
	'payroll = wages + 780' >"$t/2"
printf '%s\n' 'user = ok + x' 'self = self + 1' 'x = y' 'y = x + late' 'ok = 7' 'late = ok + 1' >"$t/3"
# A chain as long as a sheet can hold, then a long ring.
seq 1024 | awk '{ print "c" NR " = " (NR < 1024 ? "c" NR + 1 " + 1" : 1) }' >"$t/4"
seq 200 | awk '{ print "r" NR " = r" NR % 200 + 1 }' >"$t/5"
{
	printf '%s\n' 'sheet 1' 'd 22' 'b 6' 'c 10' 'a 5' 'e #ERR'
	printf '%s\n' 'sheet 2' 'wages 5200' 'costs #ERR' 'reserve #ERR' 'total #ERR' 'payroll 5980'
	printf '%s\n' 'sheet 3' 'user #ERR' 'self #ERR' 'x #ERR' 'y #ERR' 'ok 7' 'late 8'
	echo 'sheet 4'
	seq 1024 | awk '{ print "c" NR, 1025 - NR }'
	echo 'sheet 5'
	seq 200 | awk '{ print "r" NR " #ERR" }'
	echo '5 sheets done'
} >"$t/want"
./sheetbatch "$t/1" "$t/2" "$t/3" "$t/4" "$t/5" >"$t/got" 2>"$t/err" || exit 1
! grep -q Sanitizer "$t/err" && cmp "$t/want" "$t/got"
