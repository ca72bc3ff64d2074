#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/locks.c <<'PERL'
my $alloc = <<'C';
/* Allocate the second half of a lock that is being split, under flc_lock. */
static struct file_lock *locks_alloc_split(void)
{
	struct file_lock *fl;

	fl = kmem_cache_zalloc(filelock_cache, GFP_ATOMIC | __GFP_NOWARN);
	if (fl)
		locks_init_lock_heads(fl);

	return fl;
}

C
my $why = <<'C';
	 * Get the new file_lock structure in advance to avoid races.  Splits
	 * are rare, so the second one that they need is allocated on demand.
C
my $split = <<'C';
			 * so we need a second new lock.
			 */
			left = locks_alloc_split();
			if (!left) {
				/* The old lock is still whole: back out. */
				if (!added) {
					list_del_init(&fl->fl_list);
					new_fl = fl;
				}
				error = -ENOLCK;
				goto out;
			}
C
s/(static int posix_lock_inode\(.*?)\tstruct file_lock \*new_fl2 = NULL;\n/$alloc$1/s or die "no posix_lock_inode\n";
s/\t \* We may need two file_lock.*\n.*\n/$why/ or die "no comment\n";
s/ \{\n(.*\n)\t\tnew_fl2 = locks_alloc_lock\(\);\n\t\}\n/\n$1/ or die "no allocation\n";
s/\terror = -ENOLCK;.*\n.*!new_fl2\)\n.*\n\n// or die "no check\n";
s/\t\t\t \* so we have to use the second.*?new_fl2 = NULL;\n/$split/s or die "no split\n";
s/\tif \(new_fl2\)\n.*\n// or die "no free\n";
PERL
