#!/bin/sh
modprobe opslog
for rack in 1 2 3 4 5 6 7 8; do
	echo "rack $rack: fans cleaned and filters replaced" >/proc/opslog
done
cat /proc/opslog >/dev/null
exit 0
