#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - kernel/groups.c <<'PERL'
s/\tif \(i == NR_RECENT_GROUPS - 1\)\n(.*\n)(\tif \(!groups_equal\(gi, new\)\))\n(.*\n)/$2 {\n$1$3\t}\n/ or die "no groups_share\n";
PERL
