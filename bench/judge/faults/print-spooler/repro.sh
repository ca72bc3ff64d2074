#!/bin/sh
modprobe spooler || exit 1
for command in "add 1" "add 2" "hold 1" "resume 1" "resume 1" "done 1" "done 2"; do
	echo "$command" >/proc/spooler || exit 1
done
