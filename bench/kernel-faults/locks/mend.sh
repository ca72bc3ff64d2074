#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/locks.c <<'PERL'
s/list_del_init\(&fl->fl_list\);(\n\t+new_fl = fl;)/locks_unlink_lock_ctx(fl);$1/ or die "no posix_lock_inode\n";
PERL
