#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/eventpoll.c <<'PERL'
my $item = <<'C';
	/* Links a spent one-shot item to "ep->spent", protected by "mtx" */
	struct list_head spentlink;

C
my $head = <<'C';
	/* One-shot items that have fired and wait to be rearmed, oldest first */
	struct list_head spent;

C
my $show = <<'C';
	/* Helps to find the descriptor that an event loop forgot to rearm. */
	if (!list_empty(&ep->spent))
		seq_printf(m, "oldest-spent: %d\n",
			   list_first_entry(&ep->spent, struct epitem,
					    spentlink)->ffd.fd);
C
my $rearm = <<'C';
	/* Delivery has stripped a spent item of all its event bits. */
	if ((epi->event.events & ~EPOLLWAKEUP) == EPOLLONESHOT)
		list_del_init(&epi->spentlink);

C
s/(\nstruct epitem \{.*?rdllink;\n\n)/$1$item/s or die "no epitem\n";
s/(\nstruct eventpoll \{.*?rdllist;\n\n)/$1$head/s or die "no eventpoll\n";
s/(\trb_erase_cached\(&epi->rbn.*\n)/$1\tlist_del(&epi->spentlink);\n/ or die "no ep_remove_epi\n";
s/(void ep_show_fdinfo.*?)(\tmutex_unlock)/$1$show$2/s or die "no ep_show_fdinfo\n";
s/(\tINIT_LIST_HEAD\(&ep->rdllist\);\n)/$1\tINIT_LIST_HEAD(&ep->spent);\n/ or die "no ep_alloc\n";
s/(\tINIT_LIST_HEAD\(&epi->rdllink\);\n)/$1\tINIT_LIST_HEAD(&epi->spentlink);\n/ or die "no ep_insert\n";
s/(\t\/\*\n\t \* Set the new event interest)/$rearm$1/ or die "no ep_modify\n";
s/(& EPOLLONESHOT\))\n(.*&= EP_PRIVATE_BITS;\n)\t\telse /$1 {\n$2\t\t\tlist_add_tail(&epi->spentlink, &ep->spent);\n\t\t} else / or die "no ep_send_events\n";
s/(using an extra cache line|sizeof\(struct epitem\) > )128/${1}192/ or die "no size check\n";
PERL
