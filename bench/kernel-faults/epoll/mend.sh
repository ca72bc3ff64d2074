#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/eventpoll.c <<'PERL'
s/\(epi->event.events & ~EPOLLWAKEUP\) == EPOLLONESHOT/!(epi->event.events & ~EP_PRIVATE_BITS)/ or die "no ep_modify\n";
PERL
