#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/eventfd.c <<'PERL'
s/(\tspin_unlock_irq.*\n)(\tnr = pid_nr_ns.*\n)/$2$1/ or die "no eventfd_show_fdinfo\n";
PERL
