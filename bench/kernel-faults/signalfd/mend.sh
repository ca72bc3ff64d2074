#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/signalfd.c <<'PERL'
s/\tif \(READ_ONCE\(ctx->batch\)\) \{\n\t(.*\n)\t(.*\n)\t\}\n/$1$2/ or die "no signalfd_release\n";
PERL
