#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - ipc/msg.c <<'PERL'
s/(\tif \(msg\)\n\t\tfree_msg\(msg\);\n)(\trcu_read_unlock\(\);\n)/$2$1/ or die "no msg_put_back\n";
PERL
