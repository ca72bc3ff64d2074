#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/eventfd.c <<'PERL'
my $note = <<'C';
/*
 * Note who wrote last, for fdinfo.  Returns the pid that this displaces, for
 * the caller to put once interrupts are enabled again.
 */
static struct pid *eventfd_note_writer(struct eventfd_ctx *ctx)
{
	struct pid *prev = ctx->writer;

	lockdep_assert_held(&ctx->wqh.lock);

	if (prev == task_tgid(current))
		return NULL;
	ctx->writer = get_pid(task_tgid(current));
	return prev;
}

C
my $show = <<'C';
	struct pid_namespace *ns = proc_pid_ns(file_inode(m->file)->i_sb);
	struct pid *writer;
	__u64 count;
	pid_t nr;

	/* Take a consistent snapshot, and format it with interrupts on. */
	rcu_read_lock();
	spin_lock_irq(&ctx->wqh.lock);
	count = ctx->count;
	writer = ctx->writer;
	spin_unlock_irq(&ctx->wqh.lock);
	nr = pid_nr_ns(writer, ns);
	rcu_read_unlock();

	seq_printf(m, "eventfd-count: %16llx\n", (unsigned long long)count);
C
s/(\tint id;\n)/$1\tstruct pid *writer;\t\/* last process to write(2), or NULL *\/\n/ or die "no eventfd_ctx\n";
s/(\tkfree\(ctx\);)/\tput_pid(ctx->writer);\n$1/ or die "no eventfd_free_ctx\n";
s/(static ssize_t eventfd_write.*?private_data;\n)(.*?\+= ucnt;\n)(.*?spin_unlock_irq[^\n]*\n)/$note$1\tstruct pid *prev = NULL;\n$2\t\tprev = eventfd_note_writer(ctx);\n$3\tput_pid(prev);\n/s or die "no eventfd_write\n";
s/(void eventfd_show_fdinfo.*?private_data;\n).*?spin_unlock_irq[^\n]*\n([^\n]*\n)/$1$show$2\tseq_printf(m, "eventfd-writer: %d\\n", nr);\n/s or die "no eventfd_show_fdinfo\n";
s/(\tctx->flags = flags;\n)/$1\tctx->writer = NULL;\n/ or die "no do_eventfd\n";
PERL
