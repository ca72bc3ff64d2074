#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/timerfd.c <<'PERL'
s/(int do_timerfd_gettime.*?\t\tctx->expired = 0;\n)/$1\t\tctx->queued = true;\n/s or die "no do_timerfd_gettime\n";
PERL
