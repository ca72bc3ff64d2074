#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - kernel/groups.c <<'PERL'
my $share = <<'C';
/*
 * Servers install the same few lists over and over, once for each worker or
 * request.  Lists never change once they are sorted, so remember the latest
 * ones, most recent first, and let credentials share them.
 */
#define NR_RECENT_GROUPS	4

static struct group_info *recent_groups[NR_RECENT_GROUPS];
static DEFINE_SPINLOCK(recent_groups_lock);

static bool groups_equal(const struct group_info *a, const struct group_info *b)
{
	return a && a->ngroups == b->ngroups &&
	       !memcmp(a->gid, b->gid, a->ngroups * sizeof(*a->gid));
}

/* Trade a reference to @new for a reference to an equal list. */
static struct group_info *groups_share(struct group_info *new)
{
	struct group_info *gi, *oldest = NULL;
	int i;

	if (!new->ngroups)
		return new;

	spin_lock(&recent_groups_lock);
	for (i = 0; i < NR_RECENT_GROUPS - 1; i++)
		if (groups_equal(recent_groups[i], new))
			break;

	/* Slot i is overwritten as the ones before it move down. */
	gi = recent_groups[i];
	if (i == NR_RECENT_GROUPS - 1)
		oldest = gi;
	if (!groups_equal(gi, new))
		gi = get_group_info(new);
	memmove(recent_groups + 1, recent_groups, i * sizeof(*recent_groups));
	recent_groups[0] = gi;
	get_group_info(gi);
	spin_unlock(&recent_groups_lock);

	if (oldest)
		put_group_info(oldest);
	put_group_info(new);
	return gi;
}

C
s/(\/\* a simple bsearch)/$share$1/ or die "no groups_search\n";
s/(\tgroups_sort\(group_info\);\n)/$1\tgroup_info = groups_share(group_info);\n/ or die "no setgroups\n";
PERL
