#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - security/keys/user_defined.c <<'PERL'
s/zap && key->datalen ==/zap && zap->datalen ==/ or die "no user_update\n";
PERL
